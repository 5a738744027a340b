add_library(weir_flink_formats STATIC
  checkpoint_properties.cc
  data_type.cc
  entry_json.cc
  input.cc
  java_object.cc
  java_text.cc
  metadata.cc
  operator_id.cc
  savepoint.cc
  snappy_chunk.cc
  state_header.cc
  state_stream.cc
  value_json.cc)
target_link_libraries(weir_flink_formats PUBLIC weir_dump_entry PRIVATE absl::civil_time Snappy::snappy)
