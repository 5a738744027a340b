#pragma once

// What one new instance takes from the parts of a snapshot. Nothing here reads a file.

#include <span>
#include <vector>

#include "backend/operator_shares.h"
#include "backend/part.h"

namespace weir {

// Puts the parts in the order of their groups. Fails, naming the cause, unless they are those of
// one operator: all of them, each once. With `partial`, some may be missing.
Status CheckParts(std::vector<Part>& parts, bool partial);

// The same where only some of the parts were decoded whole.
Status CheckParts(std::vector<PartOutline>& all, std::vector<Part>& whole, bool partial);

// Fails unless the key groups, the key hash and the key type are the same.
Status CheckSameKeys(const Identity& stored, const Identity& target);

struct RestorePlan {
  // Those that the instance has to read.
  std::vector<StoredFile> Files() const;

  ClockTimes latest_finite;  // The other clocks start again.
  std::uint32_t untidy_restores = 0;
  std::vector<StoredState> states;
  std::vector<PlacedTable> tables;
  std::vector<OperatorShare> operator_shares;
};

// REQUIRES: CheckParts() and JoinSharedTables() passed, and `whole` has each part with a group of
// the target's.
RestorePlan PlanRestore(std::span<const PartOutline> all, std::span<const Part> whole,
                        const Identity& target);

}  // namespace weir
