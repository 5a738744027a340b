weir_test(runtime_test THREADS SOURCES
  arena_test.cc descriptors_test.cc hash_index_test.cc resident_test.cc
  sharing_test.cc threads_test.cc)

# It replaces operator new, and so is a program of its own.
weir_test(out_of_memory_test SOURCES out_of_memory_test.cc ../support/rocksdb_leaks.cc)
