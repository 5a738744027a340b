#pragma once

#include <cstddef>
#include <memory>

#include "runtime/memory_pool.h"
#include "runtime/page_stock.h"
#include "runtime/thread_pool.h"

namespace weir {

class LocalDisk;

// What the backends with one MemoryBudget share.
class Runtime {
 public:
  Runtime(std::size_t bytes, std::size_t max_threads);

  MemoryPool memory;
  ThreadPool threads;
  PageStock pages;  // It counts among the buffers of background work.
  // For those without a DiskBudget.
  const std::shared_ptr<LocalDisk> disk;
};

}  // namespace weir
