add_library(weir_query STATIC
  byte_condition.cc
  diff.cc
  fields.cc
  filter_probe.cc
  filter_times.cc
  flink_files.cc
  flink_key_matcher.cc
  flink_matcher.cc
  flink_verify.cc
  json_form.cc
  keyed_scan.cc
  object_reader.cc
  outline_diff.cc
  predicate.cc
  query.cc
  savepoint_scan.cc
  scan.cc
  selector.cc
  shown_rows.cc
  sorter.cc
  source.cc
  summary.cc
  text_condition.cc
  unkeyed_diff.cc
  value_pointers.cc
  verify.cc)
target_link_libraries(weir_query PUBLIC weir_flink_formats PRIVATE PkgConfig::re2 simdjson::simdjson)
