add_library(weir_baseline STATIC cached_timers.cc database.cc window_counter.cc)
target_link_libraries(weir_baseline PUBLIC weir weir_internal absl::btree PRIVATE weir::rocksdb)
