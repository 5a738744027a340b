weir_test(serializers_test
  SOURCES dynamic_test.cc evolution_test.cc key_groups_test.cc serializer_test.cc
  LIBRARIES simdjson::simdjson)
