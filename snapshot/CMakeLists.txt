target_sources(weir PRIVATE dump_entry.cc)

add_subdirectory(pruning)
add_subdirectory(savepoint)
add_subdirectory(stores)
