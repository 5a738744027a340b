weir_test(serializers_test
  SOURCES decimal_test.cc dynamic_test.cc evolution_test.cc key_groups_test.cc serializer_test.cc
  LIBRARIES simdjson::simdjson)
