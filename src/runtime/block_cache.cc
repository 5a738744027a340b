#include "runtime/block_cache.h"

#include <rocksdb/cache.h>
#if __has_include(<rocksdb/advanced_cache.h>)
#include <rocksdb/advanced_cache.h>  // Where the class has been since 8.0.
#endif

#include <algorithm>
#include <mutex>

namespace weir {

struct BlockCache::Shared {
  void Resize() const { blocks->SetCapacity(capacity - std::min(capacity, reserved)); }

  std::shared_ptr<rocksdb::Cache> blocks;
  std::size_t max_reserved = 0;
  std::mutex mutex;
  std::size_t capacity = 0;
  std::size_t reserved = 0;
};

BlockCache::BlockCache(std::size_t capacity) : shared_(std::make_shared<Shared>()) {
  shared_->blocks =
      rocksdb::NewLRUCache(capacity, /*num_shard_bits=*/capacity < (64 << 20) ? 0 : 3);
  shared_->max_reserved = capacity / 5 * 2;
  shared_->capacity = capacity;
}

void BlockCache::SetCapacity(std::size_t capacity) {
  const std::lock_guard lock(shared_->mutex);
  shared_->capacity = capacity;
  shared_->Resize();
}

std::size_t BlockCache::used() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->blocks->GetUsage() + shared_->reserved;
}

std::shared_ptr<void> BlockCache::Reserve(std::size_t bytes) const {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->reserved + bytes > shared_->max_reserved) return nullptr;
  shared_->reserved += bytes;
  shared_->Resize();
  return {shared_.get(), [shared = shared_, bytes](void*) {
            const std::lock_guard again(shared->mutex);
            shared->reserved -= bytes;
            shared->Resize();
          }};
}

const std::shared_ptr<rocksdb::Cache>& BlockCache::blocks() const { return shared_->blocks; }

}  // namespace weir
