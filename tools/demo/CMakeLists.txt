target_sources(weir-tool PRIVATE catalog.cc command.cc)
