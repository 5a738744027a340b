#pragma once

#include <cstdint>
#include <vector>

#include "skew/heavy_hitters.h"
#include "weir/metrics.h"

namespace weir {

// Counts the load of each key group, and finds the hottest keys. A `Subject` has group() and key().
class LoadTracker {
 public:
  explicit LoadTracker(KeyGroupRange groups) : first_group_(groups.begin), groups_(groups.size()) {}

  void set_enabled(bool enabled) { enabled_ = enabled; }

  void CountOperation(const auto& subject) {
    if (!enabled_) return;
    ++groups_[subject.group() - first_group_].operations;
    if (by_operations_.Due(1)) [[unlikely]] {
      by_operations_.Sample(subject.group(), subject.key());
    }
  }

  void CountBytes(const auto& subject, std::size_t bytes) {
    if (!enabled_) return;
    groups_[subject.group() - first_group_].bytes += bytes;
    if (by_bytes_.Due(static_cast<std::int64_t>(bytes))) [[unlikely]] {
      by_bytes_.Sample(subject.group(), subject.key());
    }
  }

  GroupLoad total() const {
    GroupLoad sum;
    for (const GroupLoad& group : groups_) {
      sum.operations += group.operations;
      sum.bytes += group.bytes;
    }
    return sum;
  }
  const std::vector<GroupLoad>& groups() const { return groups_; }

  // Without the groups.
  Load Summary() const {
    constexpr std::size_t kReportedKeys = 10;
    return {.total = total(),
            .by_operations = by_operations_.Top(kReportedKeys),
            .by_bytes = by_bytes_.Top(kReportedKeys)};
  }

 private:
  KeyGroup first_group_;
  bool enabled_ = true;  // Only the benchmark of its cost turns it off.
  std::vector<GroupLoad> groups_;
  HeavyHitters by_operations_{1 << 13};
  HeavyHitters by_bytes_{1 << 20};
};

}  // namespace weir
