#include "snapshot/repository/roster.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace weir {

void Roster::Reset(std::span<const std::string> operator_ids) {
  first_held_by_.clear();
  for (const std::string& operator_id : operator_ids) first_held_by_[operator_id] = 0;
}

Status Roster::Admit(std::span<const std::string> operator_ids) {
  WEIR_RETURN_IF_ERROR(CheckComplete(UINT64_MAX, operator_ids));
  for (const std::string& operator_id : operator_ids) {
    if (dropped_.erase(operator_id) > 0) first_held_by_.erase(operator_id);
  }
  return {};
}

Status Roster::Record(SnapshotId id, std::span<const std::string> operator_ids) {
  WEIR_RETURN_IF_ERROR(CheckComplete(id, operator_ids));
  for (const std::string& operator_id : operator_ids) {
    SnapshotId& first = first_held_by_.emplace(operator_id, id).first->second;
    first = std::min(first, id);
  }
  return {};
}

Status Roster::CheckComplete(SnapshotId id, std::span<const std::string> operator_ids) const {
  const std::set<std::string_view> named(operator_ids.begin(), operator_ids.end());
  std::vector<std::string> missing;
  for (const auto& [operator_id, first] : first_held_by_) {
    if (first < id && !named.contains(operator_id) && !dropped_.contains(operator_id)) {
      missing.push_back(Quote(operator_id));
    }
  }
  if (missing.empty()) return {};
  return Error(StatusCode::kIncompatible,
               "the snapshot leaves out operator {}, whose state would be lost when the job's "
               "earlier snapshots expire; include it, or call DropOperator()",
               fmt::join(missing, " and operator "));
}

}  // namespace weir
