#include "backend/restore_plan.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "backend/settled_expiry.h"
#include "base/error.h"
#include "serializers/type.h"

namespace weir {
namespace {

std::string_view NameOf(KeyHash hash) {
  static constexpr std::array<std::string_view, 3> kNames = {"XXH3", "Flink's hash", "the host"};
  return kNames.at(static_cast<std::size_t>(hash));
}

Status CheckCoverage(const std::vector<Part>& parts, bool partial) {
  const Part& first = parts.front();
  const auto missing = [&](KeyGroup begin, KeyGroup end) {
    return Error(StatusCode::kNotFound,
                 "operator {}: the part of instance {} of {} is missing (key groups {} to {})",
                 Quote(first.operator_id),
                 InstanceOfGroup(begin, first.parallelism, first.key_groups), first.parallelism,
                 begin, end - 1);
  };
  KeyGroup next = 0;
  for (const Part& part : parts) {
    if (part.groups.begin < next) {
      return Error(StatusCode::kInvalidArgument,
                   "operator {}: key group {} is given twice, once by instance {} of {}",
                   Quote(first.operator_id), part.groups.begin, part.instance, part.parallelism);
    }
    if (part.groups.begin > next && !partial) return missing(next, part.groups.begin);
    next = part.groups.end;
  }
  return next < first.key_groups && !partial ? missing(next, first.key_groups) : Status();
}

// A state may differ between parts in its schema or TTL, but not in its kind.
Status CheckKinds(const std::vector<Part>& parts) {
  std::map<StateId, const StateDescriptor*> seen;
  const auto check = [&](const StateDescriptor& state) {
    const StateDescriptor& other = *seen.emplace(StateIdOf(state), &state).first->second;
    if (other.kind == state.kind) return Status();
    return Error(StatusCode::kIncompatible, "state {} is stored both as {} and as {}",
                 Quote(FullName(state)), DescribeState(other), DescribeState(state));
  };
  for (const Part& part : parts) {
    for (const auto& state : part.states) WEIR_RETURN_IF_ERROR(check(state.descriptor));
    for (const auto& state : part.operator_states) WEIR_RETURN_IF_ERROR(check(state.descriptor));
  }
  return {};
}

// Counts each part's runs from its oldest, so that the runs of all parts line up: their groups
// differ, so together they are no more runs than the deepest part has.
void AddTables(const Part& from, Part& to) {
  std::array<std::set<std::uint64_t>, 2> sequences;
  const std::size_t first = to.tables.size();
  for (PlacedTable& table : TablesWithSettledExpiry(from)) {
    table.placement.visible = table.info->Occupied(table.placement.visible.Intersect(to.groups));
    if (table.placement.visible.empty()) continue;
    sequences[static_cast<int>(table.info->family)].insert(table.placement.sequence);
    to.tables.push_back(std::move(table));
  }
  for (PlacedTable& table : std::span(to.tables).subspan(first)) {
    const auto& runs = sequences[static_cast<int>(table.info->family)];
    table.placement.sequence = 1 + std::distance(runs.begin(), runs.find(table.placement.sequence));
  }
}

void AddStates(const Part& from, Part& to, std::map<StateId, std::size_t>& latest) {
  for (StoredState state : from.states) {
    state.groups = state.groups.Intersect(to.groups);
    if (state.groups.empty()) continue;
    const auto [slot, is_new] = latest.emplace(StateIdOf(state.descriptor), to.states.size());
    if (!is_new && to.states[slot->second].descriptor == state.descriptor) {
      to.states[slot->second].groups.end = state.groups.end;
      to.states[slot->second].has_filter_times |= state.has_filter_times;
    } else {
      slot->second = to.states.size();
      to.states.push_back(std::move(state));
    }
  }
}

std::vector<OperatorShare> DealOperatorState(std::span<const Part> parts, const Identity& target) {
  const bool keeps_instances = std::ranges::all_of(
      parts, [&](const Part& part) { return part.parallelism == target.parallelism; });
  std::vector<OperatorShare> shares;
  std::map<StateId, std::uint64_t> dealt;
  std::map<StateId, std::vector<const StoredOperatorState*>> copies;
  for (const Part& part : parts) {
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

}  // namespace

Status CheckParts(std::vector<Part>& parts, bool partial) {
  if (parts.empty()) {
    return partial ? Status() : Status(StatusCode::kNotFound, "the snapshot has no parts");
  }
  std::ranges::sort(parts, {}, [](const Part& part) { return part.groups.begin; });
  for (const Part& part : parts) {
    WEIR_RETURN_IF_ERROR(CheckSameKeys(part, parts.front()));
    if (!partial && part.operator_id != parts.front().operator_id) {
      return Error(StatusCode::kInvalidArgument, "the parts belong to two operators, {} and {}",
                   Quote(parts.front().operator_id), Quote(part.operator_id));
    }
    if (partial && !part.operator_states.empty()) {
      return Error(StatusCode::kInvalidArgument,
                   "operator state {} needs the cuts of all instances",
                   Quote(FullName(part.operator_states.front().descriptor)));
    }
  }
  WEIR_RETURN_IF_ERROR(CheckCoverage(parts, partial));
  return CheckKinds(parts);
}

Status CheckSameKeys(const Identity& stored, const Identity& target) {
  if (stored.key_groups != target.key_groups) {
    return Error(StatusCode::kIncompatible,
                 "the snapshot has {} key groups (its max parallelism), not {}; "
                 "`weir rescale --max-parallelism` can regroup it",
                 stored.key_groups, target.key_groups);
  }
  if (stored.key_hash != target.key_hash) {
    return Error(StatusCode::kIncompatible,
                 "the snapshot's hash function differs: its key groups were assigned by {}, not {}",
                 NameOf(stored.key_hash), NameOf(target.key_hash));
  }
  if (stored.key_schema.type != target.key_schema.type) {
    return Error(StatusCode::kIncompatible, "the snapshot's keys are {}, not {}",
                 DescribeSchema(stored.key_schema), DescribeSchema(target.key_schema));
  }
  return {};
}

std::vector<UnionSize> UnionSizes(std::span<const Part> parts) {
  std::map<StateId, UnionSize> by_state;
  for (const Part& part : parts) {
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

Status CheckUnionSizes(std::span<const Part> parts, std::uint32_t parallelism,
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

RestorePlan PlanRestore(std::span<const Part> parts, const Identity& target) {
  RestorePlan plan = {{target}, DealOperatorState(parts, target)};
  std::map<StateId, std::size_t> latest;
  for (const Part& part : parts) {
    if (part.groups.Intersect(target.groups).empty()) continue;
    plan.part.latest_finite.Advance(part.latest_finite);
    AddStates(part, plan.part, latest);
    AddTables(part, plan.part);
  }
  return plan;
}

}  // namespace weir
