add_library(weir_flink_formats STATIC
  checkpoint_properties.cc
  data_type.cc
  entry.cc
  entry_decoder.cc
  input.cc
  java_object.cc
  java_text.cc
  metadata.cc
  operator_id.cc
  savepoint.cc
  snappy_chunk.cc
  state_header.cc
  state_stream.cc
  value.cc
  value_decoder.cc)
target_link_libraries(weir_flink_formats PUBLIC weir_dump_entry PRIVATE absl::civil_time Snappy::snappy)
