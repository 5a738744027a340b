#pragma once

#include <cstddef>
#include <memory>

namespace weir {

class Runtime;

// One limit on the resident memory of all backends that are given it: their rows, timers, indexes
// and filters. They also share one pool of threads. Copies share both. Thread-safe.
//
// Memory goes to the backends that gain most from it, and an idle one gives it up by itself. Each
// may hold kMinimumShare whatever the others do, so it never waits for one of them.
class MemoryBudget {
 public:
  static constexpr std::size_t kMinimumShare = std::size_t{128} << 10;

  // `threads` limits the pool, which always has room for two, so that a drain need not wait for a
  // compaction. By default the limit is a thread for each core, from 4 to 16.
  explicit MemoryBudget(std::size_t bytes, std::size_t threads = 0);

  std::size_t capacity() const;
  std::size_t used() const;

 private:
  friend class Backend;
  std::shared_ptr<Runtime> runtime_;
};

}  // namespace weir
