#pragma once

#include <cstddef>
#include <memory>

namespace rocksdb {
class Cache;
}  // namespace rocksdb

namespace weir {

// Holds the data, index and filter blocks of table files. Copies share the cache. Thread-safe.
class BlockCache {
 public:
  explicit BlockCache(std::size_t capacity);

  void SetCapacity(std::size_t capacity);
  std::size_t used() const;

  const std::shared_ptr<rocksdb::Cache>& rocksdb() const { return cache_; }

 private:
  std::shared_ptr<rocksdb::Cache> cache_;
};

}  // namespace weir
