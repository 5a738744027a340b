weir_test(api_test THREADS SOURCES c_api_test.cc cpp_api_test.cc lifetime_test.cc remote_test.cc)
weir_test(exhaustion_test SOURCES exhaustion_test.cc ../support/rocksdb_leaks.cc)

enable_language(C)
add_executable(from_c_test from_c_test.c)
set_target_properties(from_c_test PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_definitions(from_c_test PRIVATE EXPECTED_VERSION="${PROJECT_VERSION}")
target_link_libraries(from_c_test PRIVATE weir::shared)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS from_c_test.c)
file(STRINGS from_c_test.c tests REGEX "^ +TEST\\(")
list(TRANSFORM tests REPLACE ".*\\((.*)\\).*" "\\1")
foreach(test IN LISTS tests)
  add_test(NAME FromC.${test} COMMAND from_c_test ${test})
  set_tests_properties(FromC.${test} PROPERTIES LABELS core TIMEOUT 600)
endforeach()

add_test(NAME CApi.EveryFunctionIsPinned
         COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_pinned.cmake)
set_tests_properties(CApi.EveryFunctionIsPinned PROPERTIES LABELS core)

if(WEIR_BUILD_TOOLS)
  add_test(NAME Example.KeyedJob
           COMMAND keyed_job ${CMAKE_CURRENT_BINARY_DIR}/work ${CMAKE_CURRENT_BINARY_DIR}/snapshots)
  set_tests_properties(Example.KeyedJob PROPERTIES LABELS core PASS_REGULAR_EXPRESSION
    "^resumed at word 4\nat 100: to 3\nat 101: be 2\nat 102: or 1\nat 103: not 1\n$")
endif()
