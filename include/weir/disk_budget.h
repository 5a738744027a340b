#pragma once

#include <cstdint>
#include <memory>

namespace weir {

class LocalDisk;

// One limit on the working files of all backends that are given it. Copies share it. Thread-safe.
//
// Files that a confirmed snapshot holds may leave the disk, which is then a cache of them. All that
// has been written since must fit. If it does not, writers wait for a snapshot that is under way,
// and fail at BackendOptions::deadline.
class DiskBudget {
 public:
  explicit DiskBudget(std::uint64_t bytes);

  std::uint64_t capacity() const;
  std::uint64_t used() const;
  // The part of used() that cannot leave. Take a snapshot well before it fills the capacity.
  std::uint64_t pinned() const;

 private:
  friend class Backend;
  std::shared_ptr<LocalDisk> disk_;
};

}  // namespace weir
