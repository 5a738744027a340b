#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "runtime/block_cache.h"

namespace weir {

// Divides a budget among hot tables and one block cache. Only its own writer can shrink a hot
// table, and that writer may be idle for ever. So no hot table gets more than its equal part, none
// waits for another, and all that they leave goes to the cache, which any thread can shrink.
class MemoryPool {
 public:
  // One hot table's account. For one thread.
  class Share {
   public:
    explicit Share(std::shared_ptr<MemoryPool> pool);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    // Reports what the table holds, and what the indexes and filters of its files need in the
    // cache. Returns how much the table may hold.
    std::size_t Update(std::size_t held, std::size_t index_bytes);

   private:
    std::shared_ptr<MemoryPool> pool_;
    std::size_t held_ = 0;
    std::size_t index_bytes_ = 0;
  };

  explicit MemoryPool(std::size_t capacity);

  std::size_t capacity() const { return capacity_; }
  std::size_t used() const;
  const BlockCache& cache() const { return cache_; }

 private:
  const std::size_t capacity_;
  BlockCache cache_;

  mutable std::mutex mutex_;
  std::size_t shares_ = 0;
  std::size_t held_ = 0;
  std::size_t index_bytes_ = 0;
  std::size_t cache_capacity_;
};

}  // namespace weir
