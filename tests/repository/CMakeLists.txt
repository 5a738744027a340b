weir_test(repository_test SOURCES restore_test.cc snapshots_test.cc)
