#include "tools/job/disk_watch.h"

#include <algorithm>

namespace weir::tool {
namespace {

// Its group, its times, and its share of indexes and filters.
constexpr std::uint64_t kBytesBesideARow = 24;

std::uint64_t BytesChanged(const Metrics& metrics, std::uint64_t cleared_bytes) {
  std::uint64_t bytes = metrics.bytes_accepted + cleared_bytes;
  for (const StateMetrics& state : metrics.states) bytes += kBytesBesideARow * state.written;
  return bytes;
}

}  // namespace

// Repeated writes of a key take its room only once, which the second bound knows.
void DiskWatch::Note(std::uint32_t instance, const Metrics& metrics, std::uint64_t cleared_bytes) {
  Instance& own = instances_[instance];
  own.unsaved = std::min(BytesChanged(metrics, cleared_bytes) - own.changed_before,
                         metrics.memory_bytes + metrics.bytes_drained - own.drained_before);
  news_ = true;
}

void DiskWatch::Restart(std::uint32_t instance, const Metrics& metrics,
                        std::uint64_t cleared_bytes) {
  Instance& own = instances_[instance];
  own.changed_before = BytesChanged(metrics, cleared_bytes);
  own.drained_before = metrics.bytes_drained;
  own.unsaved = 0;
}

// Compaction may pin three quarters of the disk. The rest is for the snapshot that is under way
// and for the next. What compaction has written can leave only after a snapshot too, but one frees
// nothing of a merge that still runs, so some changes must lie between two.
bool DiskWatch::NeedsSnapshot(bool one_is_under_way) const {
  std::uint64_t unsaved = 0;
  for (const Instance& instance : instances_) unsaved += instance.unsaved;
  const std::uint64_t limit = disk_.capacity();
  if (unsaved >= limit / 10) return true;
  return !one_is_under_way && unsaved >= limit / 64 && disk_.pinned() + unsaved >= limit / 2;
}

}  // namespace weir::tool
