target_sources(weir PRIVATE
  block.cc
  block_index.cc
  block_reader.cc
  expiry_floors.cc
  row.cc
  row_pack.cc
  scope_filter.cc
  stored_key.cc
  table.cc
  table_cursor.cc
  table_info.cc
  table_stats.cc
  table_writer.cc)
target_link_libraries(weir PRIVATE weir::rocksdb PkgConfig::lz4)

add_subdirectory(pruning)
