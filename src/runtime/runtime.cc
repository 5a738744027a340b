#include "runtime/runtime.h"

#include <algorithm>
#include <thread>

#include "weir/memory_budget.h"

namespace weir {
namespace {

// Some wait for the disk, so even a small machine has use for a few.
constexpr unsigned kMinThreads = 4;
constexpr unsigned kMaxThreads = 16;

}  // namespace

Runtime::Runtime(std::size_t bytes)
    : memory(bytes),
      threads(std::clamp(std::thread::hardware_concurrency(), kMinThreads, kMaxThreads)) {}

MemoryBudget::MemoryBudget(std::size_t bytes) : runtime_(std::make_shared<Runtime>(bytes)) {}

std::size_t MemoryBudget::capacity() const { return runtime_->memory.capacity(); }

std::size_t MemoryBudget::used() const { return runtime_->memory.resident(); }

}  // namespace weir
