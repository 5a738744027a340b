target_sources(weir PRIVATE
  bucket_array.cc
  forecast.cc
  hash_index.cc
  hot_row.cc
  hot_table.cc
  hot_table_eviction.cc
  hot_table_scopes.cc
  member_set.cc
  row_sort.cc
  storage.cc
  storage_memory.cc
  storage_scans.cc
  warm_up.cc)
