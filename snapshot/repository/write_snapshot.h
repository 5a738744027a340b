#pragma once

// For tools that make a snapshot without running a job. It becomes the newest in the root, as the
// first of a new job, so nothing there is overwritten or expired.

#include <memory>
#include <optional>
#include <span>

#include "backend/part.h"
#include "snapshot/repository/root.h"

namespace weir {

// A snapshot in the root whose files the new one shares.
struct Lender {
  SnapshotId id = 0;
  bool must_be_newest = false;  // So that the new one undoes none that came between.
};

// The cuts of all instances of one or more operators.
Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Cut> cuts);

// `files` has a path on this machine for each file of the parts, but for those that it shares with
// the lender. They are verified.
Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Part> parts,
                                   std::span<const CutFile> files,
                                   std::optional<Lender> lender = std::nullopt);

}  // namespace weir
