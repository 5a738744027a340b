weir_test(commands_test LABEL tool
  SOURCES columns_test.cc conditions_test.cc
          commands_test.cc flights_test.cc helpers.cc history_test.cc import_test.cc
          large_values_test.cc limits_test.cc numbers_test.cc rescale_and_gc_test.cc
          round_trip_test.cc sample_job.cc verify_test.cc
          delete_test.cc patch_test.cc
  LIBRARIES weir_input weir_rewrite weir_test_tool simdjson::simdjson)
target_compile_definitions(commands_test PRIVATE
  WEIR_COMMANDS_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
