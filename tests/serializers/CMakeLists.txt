weir_test(serializers_test SOURCES key_groups_test.cc serializer_test.cc)
