target_sources(weir-tool PRIVATE
  diff.cc
  export.cc
  gc.cc
  import.cc
  inspect.cc
  inspection_json.cc
  inspection_tables.cc
  query.cc
  rescale.cc
  shared.cc
  verify.cc
  writing.cc)
target_link_libraries(weir-tool PRIVATE weir_rewrite)
