add_library(weir_flink_formats STATIC
  avro_decoder.cc
  avro_encoder.cc
  avro_schema.cc
  binary_decoder.cc
  binary_encoder.cc
  checkpoint_properties.cc
  data_type.cc
  entry.cc
  entry_decoder.cc
  input.cc
  java_object.cc
  java_text.cc
  job_folders.cc
  json_input.cc
  known_serializers.cc
  lookup.cc
  key_hash.cc
  metadata.cc
  metadata_writer.cc
  operator_id.cc
  savepoint.cc
  shapeless.cc
  snappy_chunk.cc
  sql_types.cc
  state_header.cc
  state_stream.cc
  value.cc
  value_decoder.cc
  value_encoder.cc)
target_link_libraries(weir_flink_formats
  PUBLIC weir_dump_entry absl::civil_time simdjson::simdjson PRIVATE absl::strings Snappy::snappy)

find_path(AVRO_INCLUDE_DIR avro.h REQUIRED)
find_library(AVRO_LIBRARY avro REQUIRED)
target_include_directories(weir_flink_formats SYSTEM PRIVATE ${AVRO_INCLUDE_DIR})
target_link_libraries(weir_flink_formats PRIVATE ${AVRO_LIBRARY})
if(AVRO_LIBRARY MATCHES "[.]a$")
  find_library(JANSSON_LIBRARY jansson REQUIRED)
  target_link_libraries(weir_flink_formats PRIVATE ${JANSSON_LIBRARY})
endif()
