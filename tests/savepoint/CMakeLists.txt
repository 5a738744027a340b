weir_test(savepoint_test SOURCES dump_entry_test.cc entry_decoder_test.cc savepoint_test.cc
          value_decoder_test.cc value_encoder_test.cc
          LIBRARIES weir_flink_formats simdjson::simdjson)
target_compile_definitions(savepoint_test PRIVATE
  WEIR_FLINK_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
