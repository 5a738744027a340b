target_sources(weir-tool PRIVATE
  diff.cc
  diff_printer.cc
  entry_printers.cc
  export.cc
  gc.cc
  import.cc
  inspect.cc
  inspection_json.cc
  inspection_kafka.cc
  inspection_tables.cc
  patch.cc
  query.cc
  rescale.cc
  roots_below.cc
  shared.cc
  verify.cc
  writing.cc)
target_link_libraries(weir-tool PRIVATE weir_rewrite)
