find_package(LibArchive REQUIRED)

add_library(weir_fuzz_targets STATIC
  blocks.cc
  dump_lines.cc
  events.cc
  flink_values.cc
  manifests.cc
  messages.cc
  patches.cc
  queries.cc
  rows.cc
  s3_replies.cc
  savepoints.cc
  schemas.cc
  snapshots.cc)
target_compile_definitions(weir_fuzz_targets PRIVATE WEIR_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(weir_fuzz_targets
  PUBLIC weir_test_support PRIVATE weir_input weir_rewrite simdjson::simdjson LibArchive::LibArchive)

weir_test(fuzz_test SOURCES fuzz_test.cc LIBRARIES weir_fuzz_targets)
target_compile_definitions(fuzz_test PRIVATE
  WEIR_FUZZ_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/findings")

add_library(weir_fuzz_main OBJECT main.cc)
target_link_libraries(weir_fuzz_main PUBLIC weir_fuzz_targets)
if(WEIR_SANITIZE MATCHES fuzzer)
  add_executable(weir-fuzz)
  target_link_libraries(weir-fuzz PRIVATE weir_fuzz_main)
  target_link_options(weir-fuzz PRIVATE -fsanitize=fuzzer)
  # Else their unoptimised copies of inline functions would serve the library too.
  foreach(target weir_fuzz_main weir_fuzz_targets weir_test_support)
    target_compile_options(${target} PRIVATE -O1)
  endforeach()
endif()
