#include "tools/inspect/rewrite/rescale.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "backend/restore_plan.h"
#include "base/error.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/shown_rows.h"
#include "tools/inspect/rewrite/regroup.h"
#include "weir/backend.h"

namespace weir::rewrite {
namespace {

struct NewInstance {
  Identity identity;
  RestorePlan plan;
};

// Gives a new group's owner all states, as any old instance may feed it.
Status PrepareToRegroup(const OperatorParts& parts, std::vector<NewInstance>& instances) {
  if (parts.front().key_hash == KeyHash::kHost) {
    return {StatusCode::kIncompatible,
            "the host assigned its key groups, so only the host can assign new ones"};
  }
  WEIR_ASSIGN_OR_RETURN(const std::vector<StoredState> states, UniformStates(parts));
  for (auto& [identity, plan] : instances) {
    plan.tables.clear();
    plan.states = states;
    for (StoredState& state : plan.states) state.groups = identity.groups;
    for (const Part& part : parts) plan.latest_finite.Advance(part.latest_finite);
  }
  return {};
}

Result<std::vector<NewInstance>> PlanInstances(const OperatorParts& parts, const Scale& scale) {
  const Identity& old = parts.front();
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
  const std::vector<PartOutline> outlines(parts.begin(), parts.end());
  std::vector<NewInstance> instances;
  for (; target.instance < target.parallelism; ++target.instance) {
    target.groups = RangeOfInstance(target.instance, target.parallelism, target.key_groups);
    instances.push_back({target, PlanRestore(outlines, parts, target)});
  }
  if (target.key_groups != old.key_groups) {
    WEIR_RETURN_IF_ERROR(PrepareToRegroup(parts, instances).WithContext(place));
  }
  return instances;
}

double VisibleBytes(std::span<const PlacedTable> tables) {
  double bytes = 0;
  query::ForEachShown(tables, [&](const query::ShownRows& shown) {
    std::uint64_t stored = shown.file.size;
    for (const ValueFileUse& use : shown.file.values) stored += use.bytes;
    const double share = shown.BytesIn(shown.groups) / static_cast<double>(shown.file.raw_bytes());
    bytes += share * static_cast<double>(stored);
  });
  return bytes;
}

InstancePlan DescribeInstance(KeyGroupRange groups, const RestorePlan& plan) {
  InstancePlan instance{groups, static_cast<std::uint64_t>(VisibleBytes(plan.tables))};
  for (const StoredFile& file : FilesOf(plan.tables)) {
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

// Stores what each instance would restore as a part of the draft.
class PartWriter {
 public:
  PartWriter(Source& source, Draft& draft) : source_(source), draft_(draft) {}

  Result<Part> Write(const Identity& identity, RestorePlan plan) {
    Part part{{identity}};
    part.latest_finite = plan.latest_finite;
    part.untidy_restores = plan.untidy_restores;
    part.states = std::move(plan.states);
    part.tables = std::move(plan.tables);
    for (const StoredFile& file : part.Files()) WEIR_RETURN_IF_ERROR(draft_.Copy(source_, file));

    // The first instance alone stores a union list, or the next restore would multiply it.
    for (OperatorShare& share : plan.operator_shares) {
      const bool is_union = share.source.descriptor.kind == StateKind::kUnionList;
      if (is_union && identity.instance > 0) share.first = share.source.entries;
    }
    const auto read = [this](const StoredOperatorState& state) { return ReadOnce(state); };
    WEIR_ASSIGN_OR_RETURN(const auto pieces, GatherShares(plan.operator_shares, read));
    for (const auto& [state, entries] : pieces) {
      WEIR_ASSIGN_OR_RETURN(part.operator_states.emplace_back(), draft_.Store(state, *entries));
    }
    return part;
  }

 private:
  Result<std::shared_ptr<const OperatorEntries>> ReadOnce(const StoredOperatorState& state) {
    std::shared_ptr<const OperatorEntries>& known = read_[{state.file.hash, state.descriptor.kind}];
    if (known) return known;
    WEIR_ASSIGN_OR_RETURN(OperatorEntries entries, source_.Read(state));
    return known = std::make_shared<const OperatorEntries>(std::move(entries));
  }

  Source& source_;
  Draft& draft_;
  std::map<std::pair<ContentHash, StateKind>, std::shared_ptr<const OperatorEntries>> read_;
};

Status Regroup(Source& source, const OperatorParts& from, const OperatorParts& to, Draft& draft) {
  const auto new_group = [&](const KeyParts& row) -> Result<KeyGroup> {
    if (const std::optional<KeyGroup> group = query::GroupOfKey(to.front(), row.key)) return *group;
    return Error(StatusCode::kCorruption, "the key {} is not a valid {}", Quote(row.key),
                 Printable(to.front().key_schema.type));
  };
  const auto open = [&](const Part& part) { return source.TablesOf(part); };
  Regrouper regrouper(draft);
  for (const Part& part : from) WEIR_RETURN_IF_ERROR(regrouper.Add(part, open, new_group));
  return regrouper.Finish(to);
}

Status RescaleOperator(Source& source, const OperatorParts& from, const Scale& scale,
                       Draft& draft) {
  WEIR_ASSIGN_OR_RETURN(std::vector<NewInstance> instances, PlanInstances(from, scale));
  const bool holds_each_key_once = std::ranges::all_of(from, &Part::holds_each_key_once);
  PartWriter writer(source, draft);
  OperatorParts to;
  for (auto& [identity, plan] : instances) {
    WEIR_ASSIGN_OR_RETURN(to.emplace_back(), writer.Write(identity, std::move(plan)));
    to.back().holds_each_key_once = holds_each_key_once;
  }
  if (to.front().key_groups != from.front().key_groups) return Regroup(source, from, to, draft);
  draft.Add(to);
  return {};
}

}  // namespace

Result<std::vector<OperatorPlan>> PlanRescale(const Source& source, const Scale& scale) {
  WEIR_RETURN_IF_ERROR(source.RequireRewritableParts());
  std::vector<OperatorPlan> operators;
  for (const OperatorParts& parts : source.operators()) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<NewInstance> instances, PlanInstances(parts, scale));
    const std::vector<PartOutline> outlines(parts.begin(), parts.end());
    const Identity& old = parts.front();
    const Identity& target = instances.front().identity;
    OperatorPlan op{.name = old.operator_id,
                    .old_parallelism = old.parallelism,
                    .old_key_groups = old.key_groups,
                    .key_groups = target.key_groups,
                    .unions = UnionSizes(outlines),
                    .union_limit = CheckUnionSizes(outlines, target.parallelism,
                                                   BackendOptions().max_union_bytes)};
    double all_bytes = 0;
    for (const Part& part : parts) all_bytes += VisibleBytes(part.tables);
    for (const auto& [identity, plan] : instances) {
      InstancePlan& instance = op.instances.emplace_back(DescribeInstance(identity.groups, plan));
      if (!op.regroups()) continue;
      instance.bytes = std::llround(all_bytes * instance.groups.size() / op.key_groups);
    }
    operators.push_back(std::move(op));
  }
  return operators;
}

Status Rescale(Source& source, const Scale& scale, Draft& draft) {
  WEIR_RETURN_IF_ERROR(source.RequireRewritableParts());
  for (const OperatorParts& parts : source.operators()) {
    WEIR_RETURN_IF_ERROR(RescaleOperator(source, parts, scale, draft));
  }
  return {};
}

}  // namespace weir::rewrite
