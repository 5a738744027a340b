add_subdirectory(pruning)
add_subdirectory(savepoint)
add_subdirectory(stores)
