weir_test(core_test SOURCES model_test.cc)
