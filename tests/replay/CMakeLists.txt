find_package(ZLIB REQUIRED)

weir_test(replay_test THREADS LABEL tool
  SOURCES baseline_test.cc changes_test.cc files_test.cc local_disk_test.cc replay_test.cc
          resume_test.cc roots_test.cc savings_test.cc times_test.cc windows_test.cc
  LIBRARIES weir_test_tool ZLIB::ZLIB)
target_compile_definitions(replay_test PRIVATE
  WEIR_ENRICHMENT_PATH="$<TARGET_FILE:enrichment>"
  WEIR_FORMAT_1_DIR="${CMAKE_CURRENT_SOURCE_DIR}/format-1")
add_dependencies(replay_test enrichment)
# Its model runs over every flight.
set_source_files_properties(windows_test.cc PROPERTIES COMPILE_OPTIONS -O1)
