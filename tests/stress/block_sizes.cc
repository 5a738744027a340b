// Some builds of RocksDB charge a cached block what the allocator says it takes, which varies with
// the heap's past. That decides when blocks are evicted, and so how often a seed reads the disk.
// The sanitizers' allocators give exact sizes. Elsewhere the dynamic linker puts this in their
// place.

#include <malloc.h>

#include <cstddef>

extern "C" std::size_t malloc_usable_size(void*) noexcept { return 1024; }
