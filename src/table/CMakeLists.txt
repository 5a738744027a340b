target_sources(weir PRIVATE
  block.cc
  block_index.cc
  block_reader.cc
  bloom_filter.cc
  expiry_floors.cc
  read_hints.cc
  row.cc
  row_pack.cc
  samples.cc
  stored_key.cc
  table.cc
  table_cursor.cc
  table_info.cc
  table_stats.cc
  table_writer.cc
  value_file.cc)
target_link_libraries(weir PRIVATE weir::rocksdb PkgConfig::lz4)

add_subdirectory(pruning)
