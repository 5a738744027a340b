add_executable(count_or_timeout count_or_timeout.cc)
target_link_libraries(count_or_timeout PRIVATE weir::weir)
