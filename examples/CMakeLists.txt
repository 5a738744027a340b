add_executable(count_or_timeout count_or_timeout.cc)
target_link_libraries(count_or_timeout PRIVATE weir::weir)

enable_language(C)
add_executable(keyed_job keyed_job.c)
set_target_properties(keyed_job PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(keyed_job PRIVATE weir::weir)

add_executable(enrichment enrichment.cc)
target_link_libraries(enrichment PRIVATE weir::weir)
