#pragma once

#include <cstddef>
#include <memory>

namespace rocksdb {
class Cache;
}  // namespace rocksdb

namespace weir {

// The memory for reading table files: their blocks, indexes and filters. Copies share it.
// Thread-safe.
class BlockCache {
 public:
  explicit BlockCache(std::size_t capacity);

  void SetCapacity(std::size_t capacity);
  std::size_t used() const;

  // Takes memory from the blocks for as long as the result lives. Null if that would make the sum
  // more than two fifths of the first capacity.
  std::shared_ptr<void> Reserve(std::size_t bytes) const;

  const std::shared_ptr<rocksdb::Cache>& blocks() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace weir
