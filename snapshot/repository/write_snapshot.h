#pragma once

// For tools that make a snapshot without running a job. It becomes the newest in the root, as the
// first of a new job, so it shares no file and nothing there is overwritten or expired.

#include <memory>
#include <span>

#include "backend/part.h"
#include "snapshot/repository/root.h"

namespace weir {

// The cuts of all instances of one or more operators.
Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Cut> cuts);

// `files` has a path on this machine for each file of the parts. They are verified.
Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Part> parts,
                                   std::span<const CutFile> files);

}  // namespace weir
