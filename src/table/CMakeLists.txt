target_sources(weir PRIVATE
  block_index.cc
  expiry_floors.cc
  rocksdb_bridge.cc
  row.cc
  row_pack.cc
  scope_filter.cc
  stored_key.cc
  table.cc
  table_block.cc
  table_info.cc
  table_stats.cc)
target_link_libraries(weir PRIVATE weir::rocksdb PkgConfig::lz4)

add_subdirectory(pruning)
