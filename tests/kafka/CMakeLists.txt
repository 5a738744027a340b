weir_test(kafka_test LABEL tool
  SOURCES commands_test.cc query_test.cc stores_model_test.cc
  LIBRARIES weir_kafka_stores weir_test_tool)
target_compile_definitions(kafka_test PRIVATE
  WEIR_KAFKA_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
