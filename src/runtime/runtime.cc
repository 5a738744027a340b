#include "runtime/runtime.h"

#include <algorithm>
#include <thread>

#include "runtime/disk/local_disk.h"
#include "weir/memory_budget.h"

namespace weir {
namespace {

std::size_t LimitOnThreads(std::size_t asked) {
  if (asked > 0) return std::max<std::size_t>(asked, 2);
  // Some wait for the disk, so even a small machine has use for a few.
  return std::clamp(std::thread::hardware_concurrency(), 4U, 16U);
}

std::size_t PagesInStock(std::size_t budget) {
  return std::min<std::size_t>(budget / 64 / kHugePageBytes, 4);
}

}  // namespace

Runtime::Runtime(std::size_t bytes, std::size_t max_threads)
    : memory(bytes),
      threads(max_threads),
      pages(threads, PagesInStock(bytes)),
      disk(std::make_shared<LocalDisk>()) {}

MemoryBudget::MemoryBudget(std::size_t bytes, std::size_t threads)
    : runtime_(std::make_shared<Runtime>(bytes, LimitOnThreads(threads))) {}

std::size_t MemoryBudget::capacity() const { return runtime_->memory.capacity(); }

std::size_t MemoryBudget::used() const { return runtime_->memory.resident(); }

}  // namespace weir
