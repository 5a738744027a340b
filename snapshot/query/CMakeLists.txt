# Only the tool needs these, so they stay out of the library that hosts link.
add_library(weir_query STATIC
  diff.cc
  fields.cc
  flink_files.cc
  json_form.cc
  keyed_scan.cc
  live_row.cc
  object_reader.cc
  query.cc
  savepoint_scan.cc
  scan.cc
  selector.cc
  sorter.cc
  source.cc
  summary.cc
  verify.cc)
target_link_libraries(weir_query PUBLIC weir weir_internal PRIVATE simdjson::simdjson)
