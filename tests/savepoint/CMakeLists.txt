weir_test(savepoint_test SOURCES dump_entry_test.cc)
