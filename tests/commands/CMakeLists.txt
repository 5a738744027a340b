weir_test(commands_test LABEL tool
  SOURCES commands_test.cc history.cc history_test.cc
  LIBRARIES weir_rewrite weir_test_tool simdjson::simdjson)
