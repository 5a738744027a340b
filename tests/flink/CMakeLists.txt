weir_test(flink_checkpoint_test LABEL tool
  SOURCES checkpoint_test.cc export_test.cc large_values_test.cc query_test.cc reading_test.cc
          repair_test.cc sql_test.cc verify_test.cc
  LIBRARIES weir_query weir_test_tool)
target_compile_definitions(flink_checkpoint_test PRIVATE
  WEIR_FLINK_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
  WEIR_SAVEPOINTS="${PROJECT_SOURCE_DIR}/tests/savepoint/fixtures"
  WEIR_INLINE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/inline")
