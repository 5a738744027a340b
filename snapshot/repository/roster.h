#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "weir/repository.h"

namespace weir {

// The operators whose state a job's snapshots hold. A later snapshot that left one out would let
// retention delete that state.
class Roster {
 public:
  // Starts again from a claimed snapshot.
  void Reset(std::span<const std::string> operator_ids);

  void Drop(std::string_view operator_id) { dropped_.emplace(operator_id); }

  // For a snapshot that is about to begin. A dropped operator that it names counts again.
  Status Admit(std::span<const std::string> operator_ids);

  // For one that is about to be published. Those that began before it may have been since.
  Status Record(SnapshotId id, std::span<const std::string> operator_ids);

 private:
  Status CheckComplete(SnapshotId id, std::span<const std::string> operator_ids) const;

  std::map<std::string, SnapshotId> first_held_by_;
  std::set<std::string> dropped_;
};

}  // namespace weir
