weir_test(remote_test THREADS SOURCES
  disk_limit_test.cc holds_test.cc overtaken_test.cc serve_first_test.cc)
