find_package(Snappy REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)

add_library(weir_dump_entry STATIC dump_entry.cc scalar.cc)
target_link_libraries(weir_dump_entry PUBLIC weir weir_internal)

add_subdirectory(commands)
add_subdirectory(flink)
add_subdirectory(kafka)
add_subdirectory(query)
add_subdirectory(rewrite)
