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

// A manifest has them in order, and parts are costly to move.
void SortByGroups(auto& parts) {
  const auto first_group = [](const Identity& part) { return part.groups.begin; };
  if (!std::ranges::is_sorted(parts, {}, first_group)) std::ranges::sort(parts, {}, first_group);
}

Status CheckCoverage(std::span<const PartOutline> parts, bool partial) {
  const Identity& first = parts.front();
  const auto missing = [&](KeyGroup begin, KeyGroup end) {
    return Error(StatusCode::kNotFound,
                 "operator {}: the part of instance {} of {} is missing (key groups {} to {})",
                 Quote(first.operator_id),
                 InstanceOfGroup(begin, first.parallelism, first.key_groups), first.parallelism,
                 begin, end - 1);
  };
  KeyGroup next = 0;
  for (const Identity& part : parts) {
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
Status CheckKinds(std::span<const PartOutline> all, std::span<const Part> whole) {
  std::map<StateId, const StateDescriptor*> seen;
  const auto check = [&](const StateDescriptor& state) {
    const StateDescriptor& other = *seen.emplace(StateIdOf(state), &state).first->second;
    if (other.kind == state.kind) return Status();
    return Error(StatusCode::kIncompatible, "state {} is stored both as {} and as {}",
                 Quote(FullName(state)), DescribeState(other), DescribeState(state));
  };
  for (const Part& part : whole) {
    for (const auto& state : part.states) WEIR_RETURN_IF_ERROR(check(state.descriptor));
  }
  for (const PartOutline& part : all) {
    for (const auto& state : part.operator_states) WEIR_RETURN_IF_ERROR(check(state.descriptor));
  }
  return {};
}

// Counts each part's runs from its oldest, so that the runs of all parts line up: their groups
// differ, so together they are no more runs than the deepest part has.
void AddTables(const Part& from, KeyGroupRange groups, RestorePlan& to) {
  std::array<std::set<std::uint64_t>, 2> sequences;
  const std::size_t first = to.tables.size();
  for (PlacedTable& table : TablesWithSettledExpiry(from)) {
    table.placement.visible = table.info->Occupied(table.placement.visible.Intersect(groups));
    if (table.placement.visible.empty()) continue;
    sequences[static_cast<int>(table.info->family)].insert(table.placement.sequence);
    to.tables.push_back(std::move(table));
  }
  for (PlacedTable& table : std::span(to.tables).subspan(first)) {
    const auto& runs = sequences[static_cast<int>(table.info->family)];
    table.placement.sequence = 1 + std::distance(runs.begin(), runs.find(table.placement.sequence));
  }
}

void AddStates(const Part& from, KeyGroupRange groups, RestorePlan& to,
               std::map<StateId, std::size_t>& latest) {
  for (StoredState state : from.states) {
    state.groups = state.groups.Intersect(groups);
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

}  // namespace

Status CheckParts(std::vector<Part>& parts, bool partial) {
  std::vector<PartOutline> outlines(parts.begin(), parts.end());
  return CheckParts(outlines, parts, partial);
}

Status CheckParts(std::vector<PartOutline>& all, std::vector<Part>& whole, bool partial) {
  if (all.empty()) {
    return partial ? Status() : Status(StatusCode::kNotFound, "the snapshot has no parts");
  }
  SortByGroups(all);
  SortByGroups(whole);
  for (const PartOutline& part : all) {
    WEIR_RETURN_IF_ERROR(CheckSameKeys(part, all.front()));
    if (!partial && part.operator_id != all.front().operator_id) {
      return Error(StatusCode::kInvalidArgument, "the parts belong to two operators, {} and {}",
                   Quote(all.front().operator_id), Quote(part.operator_id));
    }
    if (partial && !part.operator_states.empty()) {
      return Error(StatusCode::kInvalidArgument,
                   "operator state {} needs the cuts of all instances",
                   Quote(FullName(part.operator_states.front().descriptor)));
    }
  }
  WEIR_RETURN_IF_ERROR(CheckCoverage(all, partial));
  return CheckKinds(all, whole);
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

std::vector<StoredFile> RestorePlan::Files() const {
  std::vector<StoredOperatorState> operator_states;
  for (const OperatorShare& share : operator_shares) {
    if (share.entries() > 0) operator_states.push_back(share.source);
  }
  return FilesOf(tables, operator_states);
}

RestorePlan PlanRestore(std::span<const PartOutline> all, std::span<const Part> whole,
                        const Identity& target) {
  RestorePlan plan = {.operator_shares = DealOperatorState(all, target)};
  std::map<StateId, std::size_t> latest;
  for (const Part& part : whole) {
    if (part.groups.Intersect(target.groups).empty()) continue;
    plan.latest_finite.Advance(part.latest_finite);
    plan.untidy_restores = std::max(plan.untidy_restores, part.untidy_restores);
    AddStates(part, target.groups, plan, latest);
    AddTables(part, target.groups, plan);
  }
  return plan;
}

}  // namespace weir
