#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "weir/disk_budget.h"
#include "weir/metrics.h"

namespace weir::tool {

// Tells a job on a limited disk when to take a snapshot, without which nothing new can leave it.
class DiskWatch {
 public:
  DiskWatch(DiskBudget disk, std::uint32_t parallelism)
      : disk_(std::move(disk)), instances_(parallelism) {}

  // These two are for the instance's thread, after some work and at a snapshot. `cleared_bytes` is
  // its task's.
  void Note(std::uint32_t instance, const Metrics& metrics, std::uint64_t cleared_bytes);
  void Restart(std::uint32_t instance, const Metrics& metrics, std::uint64_t cleared_bytes);

  // Whether anything was noted since the last call. It is cheap enough for every event.
  bool HasNews() { return news_.load(std::memory_order_relaxed) && news_.exchange(false); }

  bool NeedsSnapshot(bool one_is_under_way) const;

 private:
  struct Instance {
    std::uint64_t changed_before = 0;
    std::uint64_t drained_before = 0;
    std::atomic<std::uint64_t> unsaved = 0;  // What its changes since may take on the disk.
  };

  const DiskBudget disk_;
  std::vector<Instance> instances_;
  std::atomic<bool> news_ = false;
};

}  // namespace weir::tool
