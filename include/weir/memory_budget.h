#pragma once

#include <cstddef>
#include <memory>

namespace weir {

class MemoryPool;

// One limit for the hot tables, frozen data, caches, indexes and filters of all backends that are
// given it. Copies share the limit. Thread-safe.
//
// Each backend may hold kMinimumShare whatever the others do, so it never waits for one of them.
class MemoryBudget {
 public:
  static constexpr std::size_t kMinimumShare = std::size_t{128} << 10;

  explicit MemoryBudget(std::size_t bytes);

  std::size_t capacity() const;
  std::size_t used() const;

 private:
  friend class Backend;
  std::shared_ptr<MemoryPool> pool_;
};

}  // namespace weir
