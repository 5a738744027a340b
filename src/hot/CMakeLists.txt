target_sources(weir PRIVATE
  hash_index.cc
  hot_row.cc
  hot_table.cc
  member_set.cc
  row_sort.cc
  storage.cc
  storage_scans.cc)
