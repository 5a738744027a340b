weir_test(repository_test THREADS SOURCES
  collector_failures_test.cc outline_test.cc ownership_test.cc restore_test.cc snapshots_test.cc)
