#pragma once

// What one new instance takes from the parts of a snapshot. Nothing here reads a file.

#include <cstdint>
#include <span>
#include <vector>

#include "backend/part.h"

namespace weir {

// The entries `first`, `first + stride` and so on of a stored list, or all of a stored map.
struct OperatorShare {
  std::uint64_t entries() const {
    return first < source.entries ? (source.entries - first + stride - 1) / stride : 0;
  }

  StoredOperatorState source;
  std::uint64_t first = 0;
  std::uint64_t stride = 1;
};

struct RestorePlan {
  // With the identity of the target, and no clocks. Its operator states are left to the shares.
  Part part;
  std::vector<OperatorShare> operator_shares;
};

// Puts the parts in the order of their groups. Fails, naming the cause, unless they are those of
// one operator: all of them, each once. With `partial`, some may be missing.
Status CheckParts(std::vector<Part>& parts, bool partial);

// Fails unless the key groups, the key hash and the key type are the same.
Status CheckSameKeys(const Identity& stored, const Identity& target);

// The size of each union list, which every instance gets whole.
struct UnionSize {
  std::string name;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};
std::vector<UnionSize> UnionSizes(std::span<const Part> parts);
Status CheckUnionSizes(std::span<const Part> parts, std::uint32_t parallelism, std::uint64_t limit);

// REQUIRES: CheckParts() and JoinSharedTables() passed.
RestorePlan PlanRestore(std::span<const Part> parts, const Identity& target);

}  // namespace weir
