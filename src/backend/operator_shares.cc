#include "backend/operator_shares.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace weir {

std::vector<OperatorShare> DealOperatorState(std::span<const PartOutline> parts,
                                             const Identity& target) {
  const bool keeps_instances = std::ranges::all_of(
      parts, [&](const PartOutline& part) { return part.parallelism == target.parallelism; });
  std::vector<OperatorShare> shares;
  std::map<StateId, std::uint64_t> dealt;
  std::map<StateId, std::vector<const StoredOperatorState*>> copies;
  for (const PartOutline& part : parts) {
    for (const StoredOperatorState& state : part.operator_states) {
      const StateId id = StateIdOf(state.descriptor);
      if (state.descriptor.kind == StateKind::kBroadcastMap) {
        copies[id].push_back(&state);
      } else if (state.descriptor.kind == StateKind::kUnionList) {
        shares.push_back({state});
      } else if (keeps_instances) {
        const bool own = part.instance == target.instance;
        shares.push_back({state, own ? 0 : state.entries});
      } else {
        const std::uint64_t stride = target.parallelism;
        shares.push_back({state, (target.instance + stride - dealt[id] % stride) % stride, stride});
        dealt[id] += state.entries;
      }
    }
  }
  for (const auto& [id, all] : copies) shares.push_back({*all[target.instance % all.size()]});
  return shares;
}

Result<std::vector<OperatorPiece>> GatherShares(
    std::span<const OperatorShare> shares,
    FunctionRef<Result<std::shared_ptr<const OperatorEntries>>(const StoredOperatorState&)> read) {
  std::map<StateId, std::vector<std::pair<StateDescriptor, OperatorEntries>>> states;
  for (const OperatorShare& share : shares) {
    const StateDescriptor& descriptor = share.source.descriptor;
    auto& pieces = states[StateIdOf(descriptor)];
    if (pieces.empty() || pieces.back().first != descriptor) pieces.push_back({descriptor, {}});
    if (share.entries() == 0) continue;
    WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const OperatorEntries> stored, read(share.source));
    OperatorEntries& entries = pieces.back().second;
    entries.map = stored->map;
    for (std::uint64_t i = share.first; i < stored->list.size(); i += share.stride) {
      entries.list.push_back(stored->list[i]);
    }
  }
  std::vector<OperatorPiece> gathered;
  for (auto& [id, pieces] : states) {
    for (auto& [descriptor, entries] : pieces) {
      gathered.push_back(
          {std::move(descriptor), std::make_shared<OperatorEntries>(std::move(entries))});
    }
  }
  return gathered;
}

std::vector<UnionSize> UnionSizes(std::span<const PartOutline> parts) {
  std::map<StateId, UnionSize> by_state;
  for (const PartOutline& part : parts) {
    for (const StoredOperatorState& state : part.operator_states) {
      if (state.descriptor.kind != StateKind::kUnionList) continue;
      UnionSize& size = by_state[StateIdOf(state.descriptor)];
      size.name = FullName(state.descriptor);
      size.entries += state.entries;
      size.bytes += state.file.size;
    }
  }
  std::vector<UnionSize> sizes;
  sizes.reserve(by_state.size());
  for (auto& [id, size] : by_state) sizes.push_back(std::move(size));
  return sizes;
}

Status CheckUnionSizes(std::span<const PartOutline> parts, std::uint32_t parallelism,
                       std::uint64_t limit) {
  for (const UnionSize& size : UnionSizes(parts)) {
    if (size.bytes <= limit / parallelism) continue;
    return Error(StatusCode::kLimitExceeded,
                 "union list {} has {} entries in {} bytes, and every instance gets them all: "
                 "{} bytes x {} instances = {} bytes, over the limit of {}. Use a split list, or "
                 "clear the list after each restore",
                 Quote(size.name), size.entries, size.bytes, size.bytes, parallelism,
                 size.bytes * parallelism, limit);
  }
  return {};
}

}  // namespace weir
