#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/repository/collector.h"

namespace weir::rewrite {

// Both ends count.
struct IdRange {
  SnapshotId first = 0;
  SnapshotId last = 0;
};

// "3,5-9"
Result<std::vector<IdRange>> ParseIdRanges(std::string_view text);
// REQUIRES: they ascend.
std::string FormatIds(const std::vector<SnapshotId>& ids);

struct Deletion {
  std::vector<IdRange> snapshots;
  bool whole_jobs = false;  // All snapshots of the jobs that took those.
  // A running job reads the files of its newest snapshot with no hold. So that one goes only if the
  // job has stored nothing for this long.
  std::chrono::milliseconds idle = std::chrono::hours(1);
  bool dry_run = false;
};

// Deletes the snapshots, which the result has as `expired`, and the files that no other needs.
// Without any, the error lists the root's jobs.
Result<CollectionPlan> DeleteSnapshots(const std::shared_ptr<Root>& root, const Deletion& deletion);

}  // namespace weir::rewrite
