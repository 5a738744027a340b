weir_test(api_test SOURCES c_api_test.cc cpp_api_test.cc lifetime_test.cc)

add_test(NAME CApi.EveryFunctionIsPinned
         COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_pinned.cmake)
set_tests_properties(CApi.EveryFunctionIsPinned PROPERTIES LABELS core)

if(WEIR_BUILD_TOOLS)
  add_test(NAME Example.KeyedJob
           COMMAND keyed_job ${CMAKE_CURRENT_BINARY_DIR}/work ${CMAKE_CURRENT_BINARY_DIR}/snapshots)
  set_tests_properties(Example.KeyedJob PROPERTIES LABELS core PASS_REGULAR_EXPRESSION
    "^resumed at word 4\nat 100: to 3\nat 101: be 2\nat 102: or 1\nat 103: not 1\n$")
endif()
