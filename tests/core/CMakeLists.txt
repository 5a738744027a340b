weir_test(core_test THREADS SOURCES
  amend_test.cc
  blind_writes_test.cc long_keys_test.cc lookup_test.cc model_test.cc overlap_test.cc
  prefetch_test.cc read_then_write_test.cc restored_expiry_test.cc row_pack_test.cc
  small_rows_test.cc state_test.cc store_test.cc timers_test.cc ttl_test.cc
  LIBRARIES weir::rocksdb)
