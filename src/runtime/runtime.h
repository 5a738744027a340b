#pragma once

#include <cstddef>

#include "runtime/memory_pool.h"
#include "runtime/thread_pool.h"

namespace weir {

// What the backends with one MemoryBudget share.
class Runtime {
 public:
  explicit Runtime(std::size_t bytes);

  MemoryPool memory;
  ThreadPool threads;
};

}  // namespace weir
