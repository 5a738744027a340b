#include "runtime/memory_pool.h"

#include <algorithm>

#include "weir/memory_budget.h"

namespace weir {
namespace {

// The rest is for the buffers of drains and compactions, and for the allocator's losses.
std::size_t Usable(std::size_t capacity) { return capacity - capacity / 8; }

std::size_t Left(std::size_t total, std::size_t taken) { return total - std::min(total, taken); }

}  // namespace

MemoryPool::MemoryPool(std::size_t capacity)
    : capacity_(capacity), cache_(Usable(capacity)), cache_capacity_(Usable(capacity)) {}

std::size_t MemoryPool::used() const {
  const std::lock_guard lock(mutex_);
  return held_ + cache_.used();
}

MemoryPool::Share::Share(std::shared_ptr<MemoryPool> pool) : pool_(std::move(pool)) {
  const std::lock_guard lock(pool_->mutex_);
  ++pool_->shares_;
}

MemoryPool::Share::~Share() {
  Update(0, 0);
  const std::lock_guard lock(pool_->mutex_);
  --pool_->shares_;
}

std::size_t MemoryPool::Share::Update(std::size_t held, std::size_t index_bytes) {
  MemoryPool& pool = *pool_;
  const std::lock_guard lock(pool.mutex_);
  const std::size_t others = pool.held_ - held_;
  pool.held_ = others + held;
  pool.index_bytes_ += index_bytes - index_bytes_;
  held_ = held;
  index_bytes_ = index_bytes;

  const std::size_t usable = Usable(pool.capacity_);
  const std::size_t for_cache = Left(usable, pool.held_);
  const std::size_t change =
      std::max(for_cache, pool.cache_capacity_) - std::min(for_cache, pool.cache_capacity_);
  if (change > usable / 64) pool.cache_.SetCapacity(pool.cache_capacity_ = for_cache);

  // A filter that has to be read from disk is worse than none.
  const std::size_t for_tables = usable - std::min(usable / 8 + pool.index_bytes_, usable / 2);
  return std::max(MemoryBudget::kMinimumShare,
                  std::min(for_tables / pool.shares_, Left(for_tables, others)));
}

MemoryBudget::MemoryBudget(std::size_t bytes) : pool_(std::make_shared<MemoryPool>(bytes)) {}

std::size_t MemoryBudget::capacity() const { return pool_->capacity(); }

std::size_t MemoryBudget::used() const { return pool_->used(); }

}  // namespace weir
