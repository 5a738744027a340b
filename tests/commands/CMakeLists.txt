weir_test(commands_test LABEL tool
  SOURCES commands_test.cc flights_test.cc history_test.cc limits_test.cc
  LIBRARIES weir_input weir_rewrite weir_test_tool simdjson::simdjson)
