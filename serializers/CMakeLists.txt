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

# An object of its own, so that only programs that call it need simdjson.
set_source_files_properties(from_json.cc TARGET_DIRECTORY weir PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
