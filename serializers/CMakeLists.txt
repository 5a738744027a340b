target_sources(weir PRIVATE
  decimal.cc
  evolution.cc
  field_reader.cc
  from_json.cc
  json_integer.cc
  json_text.cc
  key_groups.cc
  scalar_text.cc
  to_json.cc
  type.cc
  type_parser.cc)
target_link_libraries(weir PRIVATE absl::inlined_vector simdjson::simdjson)
