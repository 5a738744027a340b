weir_test(windows_test THREADS SOURCES windows_test.cc salting_test.cc)

if(WEIR_BUILD_TOOLS)
  add_test(NAME Example.CountOrTimeout COMMAND count_or_timeout ${CMAKE_CURRENT_BINARY_DIR}/work)
  set_tests_properties(Example.CountOrTimeout PROPERTIES LABELS core PASS_REGULAR_EXPRESSION
    "^ann \\(full\\): a b c\nbob \\(timed out\\): x y\nann \\(timed out\\): d e\nbob \\(timed out\\): z\n$")
endif()
