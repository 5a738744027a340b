#pragma once

// How operator state is dealt to the instances that restore it.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/part.h"
#include "state/operator_state.h"
#include "weir/function_ref.h"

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

// REQUIRES: the parts are all of one operator's, in the order of their groups.
std::vector<OperatorShare> DealOperatorState(std::span<const PartOutline> parts,
                                             const Identity& target);

// Joins the shares of each state into one piece, or one for each change of its descriptor. `read`
// is called only for shares that have entries.
Result<std::vector<OperatorPiece>> GatherShares(
    std::span<const OperatorShare> shares,
    FunctionRef<Result<std::shared_ptr<const OperatorEntries>>(const StoredOperatorState&)> read);

// The size of each union list, which every instance gets whole.
struct UnionSize {
  std::string name;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};
std::vector<UnionSize> UnionSizes(std::span<const PartOutline> parts);
Status CheckUnionSizes(std::span<const PartOutline> parts, std::uint32_t parallelism,
                       std::uint64_t limit);

}  // namespace weir
