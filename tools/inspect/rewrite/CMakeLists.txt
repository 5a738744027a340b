add_library(weir_rewrite STATIC
  changes.cc
  draft.cc
  dump_line.cc
  export.cc
  import.cc
  operator_writer.cc
  rescale.cc
  settled_rows.cc)
target_link_libraries(weir_rewrite PUBLIC weir_query PRIVATE simdjson::simdjson)
