target_sources(weir PRIVATE
  cut.cc
  dump_entry.cc
  envelope.cc
  part.cc
  restore_plan.cc
  settled_expiry.cc
  state_rules.cc)
target_link_libraries(weir PRIVATE PkgConfig::lz4)

add_subdirectory(pruning)
add_subdirectory(repository)
add_subdirectory(savepoint)
add_subdirectory(stores)
if(WEIR_BUILD_TOOLS)
  add_subdirectory(query)
  add_subdirectory(rewrite)
endif()
