target_sources(weir-tool PRIVATE
  query.cc
  shared.cc)
target_link_libraries(weir-tool PRIVATE weir_query)
