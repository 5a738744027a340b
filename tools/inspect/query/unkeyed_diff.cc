#include "tools/inspect/query/unkeyed_diff.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace weir::query {
namespace {

using Values = std::vector<std::string_view>;

// The instances of an operator. All of it is zero or empty if the source lacks the operator.
struct Instances {
  std::uint32_t parallelism = 0;
  std::vector<std::uint32_t> with_state;  // Those that declared it, even if it is empty there.
};

Instances InstancesOf(const Source& source, const DumpEntry& state) {
  Instances instances;
  const auto is_it = [&](const auto& stored) { return FullName(stored.descriptor) == state.state; };
  for (const OperatorParts& parts : source.operators()) {
    if (parts.front().operator_id != state.operator_name) continue;
    for (const Part& part : parts) {
      ++instances.parallelism;
      if (std::ranges::any_of(part.operator_states, is_it))
        instances.with_state.push_back(part.instance);
    }
  }
  if (source.savepoint() == nullptr) return instances;
  for (const flink::OperatorMetadata& op : source.savepoint()->metadata().operators) {
    if (op.name() != state.operator_name) continue;
    instances.parallelism = op.parallelism;
    for (const flink::SubtaskMetadata& subtask : op.subtasks) {
      if (subtask.operator_state && subtask.operator_state->states.contains(state.state)) {
        instances.with_state.push_back(subtask.index);
      }
    }
  }
  return instances;
}

struct Overlap {
  Values shared;
  Values own;
};

// Splits `values` into those that `others` has too, as often as it has them, and the rest.
Overlap OverlapOf(const Values& values, const Values& others) {
  std::map<std::string_view, std::size_t> left;
  for (const std::string_view value : others) ++left[value];
  Overlap overlap;
  for (const std::string_view value : values) {
    std::size_t& count = left[value];
    (count > 0 ? overlap.shared : overlap.own).push_back(value);
    if (count > 0) --count;
  }
  return overlap;
}

bool OccursInOrder(std::span<const std::string_view> some, const Values& all) {
  for (const std::string_view value : all) {
    if (!some.empty() && some.front() == value) some = some.subspan(1);
  }
  return some.empty();
}

Status CompareValues(Difference where, const std::array<Values, 2>& sides, bool order_counts,
                     DiffSink& sink) {
  const auto& [before, after] = sides;
  const Overlap of_before = OverlapOf(before, after);
  const Overlap of_after = OverlapOf(after, before);
  for (const std::string_view value : of_before.own)
    WEIR_RETURN_IF_ERROR(sink.Add(where, value, ""));
  for (const std::string_view value : of_after.own)
    WEIR_RETURN_IF_ERROR(sink.Add(where, "", value));
  if (!order_counts || OccursInOrder(of_before.shared, after) ||
      OccursInOrder(of_after.shared, before)) {
    return {};
  }
  where.aspect = Aspect::kOrder;
  return sink.Add(std::move(where), fmt::format("[{}]", fmt::join(before, ",")),
                  fmt::format("[{}]", fmt::join(after, ",")));
}

}  // namespace

void UnkeyedDiff::Add(Side side, const DumpEntry& entry) {
  Share& share = states_[{entry.operator_name, entry.state, entry.kind}][static_cast<int>(side)]
                        [entry.subtask];
  if (entry.kind == EntryKind::kBroadcast) {
    share.map.emplace(entry.user_key, entry.value);
  } else {
    share.list.push_back(entry.value);
  }
}

Status UnkeyedDiff::Compare(DiffSink& sink, EntryCounts& counts) const {
  for (const auto& [name, sides] : states_) {
    DumpEntry state;
    std::tie(state.operator_name, state.state, state.kind) = name;
    std::size_t in_lists = 0;
    std::size_t in_largest_map = 0;
    for (const auto& [subtask, share] : sides[0]) {
      in_lists += share.list.size();
      in_largest_map = std::max(in_largest_map, share.map.size());
    }
    counts[{state.operator_name, state.state}] += in_lists + in_largest_map;
    WEIR_RETURN_IF_ERROR(state.kind == EntryKind::kBroadcast ? CompareBroadcast(state, sides, sink)
                                                             : CompareLists(state, sides, sink));
  }
  return {};
}

Status UnkeyedDiff::CompareLists(const DumpEntry& state, const std::array<Shares, 2>& sides,
                                 DiffSink& sink) const {
  const bool is_union = state.kind == EntryKind::kUnion;
  const bool placed = !is_union && InstancesOf(*sources_[0], state).parallelism ==
                                       InstancesOf(*sources_[1], state).parallelism;
  std::map<std::uint32_t, std::array<Values, 2>> lists;
  for (const int side : {0, 1}) {
    for (const auto& [subtask, share] : sides[side]) {
      Values& values = lists[placed ? subtask : 0][side];
      values.insert(values.end(), share.list.begin(), share.list.end());
    }
  }
  Difference where{.entry = state, .placed = placed};
  for (const auto& [subtask, values] : lists) {
    where.entry.subtask = subtask;
    WEIR_RETURN_IF_ERROR(CompareValues(where, values, placed || is_union, sink));
  }
  return {};
}

Status UnkeyedDiff::CompareBroadcast(const DumpEntry& state, const std::array<Shares, 2>& sides,
                                     DiffSink& sink) const {
  const std::array holders = {InstancesOf(*sources_[0], state).with_state,
                              InstancesOf(*sources_[1], state).with_state};
  const std::size_t count = std::max(holders[0].size(), holders[1].size());
  // By key, value before and value after: the instances that have this difference.
  std::map<std::array<std::string_view, 3>, std::vector<std::uint32_t>> differences;
  for (std::uint32_t instance = 0; instance < count; ++instance) {
    std::map<std::string_view, std::array<std::string_view, 2>> values;
    for (const int side : {0, 1}) {
      if (holders[side].empty()) continue;
      const auto copy = sides[side].find(holders[side][instance % holders[side].size()]);
      if (copy == sides[side].end()) continue;
      for (const auto& [key, value] : copy->second.map) values[key][side] = value;
    }
    for (const auto& [key, both] : values) {
      if (both[0] != both[1]) differences[{key, both[0], both[1]}].push_back(instance);
    }
  }
  Difference where{.entry = state};
  for (const auto& [texts, instances] : differences) {
    where.entry.user_key = texts[0];
    where.placed = instances.size() < count;
    for (const std::uint32_t instance :
         std::span(instances).first(where.placed ? instances.size() : 1)) {
      where.entry.subtask = instance;
      WEIR_RETURN_IF_ERROR(sink.Add(where, texts[1], texts[2]));
    }
  }
  return {};
}

}  // namespace weir::query
