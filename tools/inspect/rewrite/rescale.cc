#include "tools/inspect/rewrite/rescale.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "backend/settled_expiry.h"
#include "base/error.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/rewrite/operator_writer.h"
#include "tools/inspect/rewrite/settled_rows.h"
#include "weir/backend.h"

namespace weir::rewrite {
namespace {

// Each keyed state once. After regrouping, any key may be in any group, so a state can have only
// one descriptor.
Result<std::vector<StoredState>> UniformStates(const OperatorParts& parts) {
  std::map<StateId, StoredState> by_id;
  for (const Part& part : parts) {
    for (const StoredState& state : part.states) {
      StoredState& seen = by_id.emplace(StateIdOf(state.descriptor), state).first->second;
      seen.has_filter_times |= state.has_filter_times;
      if (seen.descriptor == state.descriptor) continue;
      return Error(StatusCode::kIncompatible,
                   "state {} is stored both as {} and as {}; restore the snapshot, declare the "
                   "state in every instance, and regroup the next one",
                   Quote(FullName(state.descriptor)), DescribeState(seen.descriptor),
                   DescribeState(state.descriptor));
    }
  }
  std::vector<StoredState> states;
  states.reserve(by_id.size());
  for (auto& [id, state] : by_id) states.push_back(std::move(state));
  return states;
}

// Gives a new group's owner all states, as any old instance may feed it.
Status PrepareToRegroup(const OperatorParts& parts, std::vector<RestorePlan>& plans) {
  if (parts.front().key_hash == KeyHash::kHost) {
    return {StatusCode::kIncompatible,
            "the host assigned its key groups, so only the host can assign new ones"};
  }
  WEIR_ASSIGN_OR_RETURN(const std::vector<StoredState> states, UniformStates(parts));
  for (auto& [target, shares] : plans) {
    target.tables.clear();
    target.states = states;
    for (StoredState& state : target.states) state.groups = target.groups;
    for (const Part& part : parts) target.latest_finite.Advance(part.latest_finite);
  }
  return {};
}

Result<std::vector<RestorePlan>> PlanInstances(const OperatorParts& parts, const Scale& scale) {
  const Part& old = parts.front();
  const std::string place = "operator " + Quote(old.operator_id);
  Identity target{.operator_id = old.operator_id,
                  .parallelism = scale.parallelism.value_or(old.parallelism),
                  .key_groups = scale.key_groups.value_or(old.key_groups),
                  .key_hash = old.key_hash,
                  .key_schema = old.key_schema};
  if (target.parallelism == 0 || target.parallelism > target.key_groups ||
      target.key_groups > kMaxKeyGroups) {
    return Error(StatusCode::kInvalidArgument,
                 "{}: a parallelism of {} does not fit {} key groups, since each instance needs "
                 "one; --max-parallelism sets their number, up to {}",
                 place, target.parallelism, target.key_groups, kMaxKeyGroups);
  }
  std::vector<RestorePlan> plans;
  for (; target.instance < target.parallelism; ++target.instance) {
    target.groups = RangeOfInstance(target.instance, target.parallelism, target.key_groups);
    plans.push_back(PlanRestore(parts, target));
    plans.back().part.holds_each_key_once = std::ranges::all_of(parts, &Part::holds_each_key_once);
  }
  if (target.key_groups != old.key_groups) {
    WEIR_RETURN_IF_ERROR(PrepareToRegroup(parts, plans).WithContext(place));
  }
  return plans;
}

double VisibleBytes(const Part& part) {
  double bytes = 0;
  for (const auto& [info, placement] : part.tables) {
    bytes += info->ShareOf(placement.visible) * static_cast<double>(info->size);
  }
  return bytes;
}

InstancePlan DescribeInstance(const RestorePlan& plan) {
  InstancePlan instance{plan.part.groups, static_cast<std::uint64_t>(VisibleBytes(plan.part))};
  for (const StoredFile& file : plan.part.Files()) {
    ++instance.files;
    instance.file_bytes += file.size;
  }
  for (const OperatorShare& share : plan.operator_shares) {
    if (share.entries() == 0) continue;
    instance.operator_entries += share.entries();
    instance.operator_bytes += std::llround(static_cast<double>(share.source.file.size) *
                                            static_cast<double>(share.entries()) /
                                            static_cast<double>(share.source.entries));
  }
  return instance;
}

// Gives each new part its operator state.
class OperatorStateDealer {
 public:
  OperatorStateDealer(Source& source, Draft& draft) : source_(source), draft_(draft) {}

  Status Deal(const std::vector<OperatorShare>& shares, Part& part) {
    std::map<StateId, std::vector<std::pair<StateDescriptor, OperatorEntries>>> states;
    for (const OperatorShare& share : shares) {
      const StateDescriptor& state = share.source.descriptor;
      auto& pieces = states[StateIdOf(state)];
      if (pieces.empty() || pieces.back().first != state) pieces.push_back({state, {}});
      if (state.kind == StateKind::kUnionList && part.instance > 0) continue;
      WEIR_RETURN_IF_ERROR(Take(share, pieces.back().second));
    }
    for (const auto& [id, pieces] : states) {
      for (const auto& [state, entries] : pieces) {
        WEIR_ASSIGN_OR_RETURN(part.operator_states.emplace_back(), draft_.Store(state, entries));
      }
    }
    return {};
  }

 private:
  Status Take(const OperatorShare& share, OperatorEntries& into) {
    if (share.entries() == 0) return {};
    const auto [known, is_new] =
        read_.try_emplace({share.source.file.hash, share.source.descriptor.kind});
    OperatorEntries& stored = known->second;
    if (is_new) {
      WEIR_ASSIGN_OR_RETURN(stored, source_.Read(share.source));
    }
    into.map = stored.map;
    for (std::uint64_t i = share.first; i < stored.list.size(); i += share.stride) {
      into.list.push_back(stored.list[i]);
    }
    return {};
  }

  Source& source_;
  Draft& draft_;
  std::map<std::pair<ContentHash, StateKind>, OperatorEntries> read_;
};

Status Regroup(Source& source, const OperatorParts& from, const OperatorParts& to, Draft& draft) {
  query::Sorter sorter(draft.scratch());
  std::string key;
  for (Part part : from) {
    part.tables = TablesWithSettledExpiry(part);
    part.clocks = {};
    WEIR_RETURN_IF_ERROR(ForEachSettledRow(source, part, [&](const SettledRow& row) -> Status {
      const std::optional<KeyGroup> group = query::GroupOfKey(to.front(), row.key.key);
      if (!group) {
        return Error(StatusCode::kCorruption, "the key {} is not a valid {}", Quote(row.key.key),
                     Printable(part.key_schema.type));
      }
      key.assign(1, static_cast<char>(FamilyOf(row.state.kind)));
      AppendBigEndian(static_cast<std::uint16_t>(*group), key);
      return sorter.Add(key += row.stored_key.substr(kGroupBytes), row.bytes);
    }));
  }
  OperatorWriter writer(draft, to);
  query::Counter counter(draft.progress(), "writing", sorter.size());
  key.clear();
  WEIR_RETURN_IF_ERROR(sorter.Drain([&](std::string_view next, std::string_view row) -> Status {
    counter.Tick();
    if (next == key) return {StatusCode::kCorruption, "a key is stored in two key groups"};
    key = next;
    return writer.Add(static_cast<Family>(next.front()), next.substr(1), row);
  }));
  return writer.Finish();
}

Status RescaleOperator(Source& source, const OperatorParts& from, const Scale& scale,
                       Draft& draft) {
  WEIR_ASSIGN_OR_RETURN(std::vector<RestorePlan> plans, PlanInstances(from, scale));
  OperatorStateDealer dealer(source, draft);
  OperatorParts to;
  for (auto& [part, shares] : plans) {
    for (const StoredFile& file : part.Files()) WEIR_RETURN_IF_ERROR(draft.Copy(source, file));
    WEIR_RETURN_IF_ERROR(dealer.Deal(shares, part));
    to.push_back(std::move(part));
  }
  if (to.front().key_groups != from.front().key_groups) return Regroup(source, from, to, draft);
  draft.Add(to);
  return {};
}

}  // namespace

Result<std::vector<OperatorPlan>> PlanRescale(const Source& source, const Scale& scale) {
  WEIR_RETURN_IF_ERROR(source.RequireParts());
  std::vector<OperatorPlan> operators;
  for (const OperatorParts& parts : source.operators()) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<RestorePlan> plans, PlanInstances(parts, scale));
    const Part& old = parts.front();
    const Part& target = plans.front().part;
    OperatorPlan op{.name = old.operator_id,
                    .old_parallelism = old.parallelism,
                    .old_key_groups = old.key_groups,
                    .key_groups = target.key_groups,
                    .unions = UnionSizes(parts),
                    .union_limit = CheckUnionSizes(parts, target.parallelism,
                                                   BackendOptions().max_union_bytes)};
    double all_bytes = 0;
    for (const Part& part : parts) all_bytes += VisibleBytes(part);
    for (const RestorePlan& plan : plans) {
      InstancePlan& instance = op.instances.emplace_back(DescribeInstance(plan));
      if (!op.regroups()) continue;
      instance.bytes = std::llround(all_bytes * instance.groups.size() / op.key_groups);
    }
    operators.push_back(std::move(op));
  }
  return operators;
}

Status Rescale(Source& source, const Scale& scale, Draft& draft) {
  WEIR_RETURN_IF_ERROR(source.RequireParts());
  for (const OperatorParts& parts : source.operators()) {
    WEIR_RETURN_IF_ERROR(RescaleOperator(source, parts, scale, draft));
  }
  return {};
}

}  // namespace weir::rewrite
