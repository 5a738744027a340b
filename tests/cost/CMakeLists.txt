weir_test(cost_test
  SOURCES huge_scope_test.cc reads_test.cc space_test.cc warm_up_test.cc writes_test.cc)
# These run millions of events.
target_compile_options(cost_test PRIVATE -O1)
