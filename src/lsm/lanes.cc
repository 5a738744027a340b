#include "lsm/lanes.h"

#include <algorithm>
#include <unordered_map>

namespace weir {
namespace {

// Each lane has files of its own, so their number is bounded too.
constexpr double kMaxLanes = 256;

double PartOfState(const TableRef& ref, const StateStats& state) {
  if (ref.placement.Hides(state.state)) return 0;
  return static_cast<double>(state.bytes) / static_cast<double>(ref.info().raw_bytes());
}

}  // namespace

double Lane::held() const {
  double bytes = 0;
  for (const Holding& holding : holdings) bytes += holding.held;
  return bytes;
}

double Lane::waste() const {
  double bytes = 0;
  for (const Holding& holding : holdings) bytes += holding.held - holding.live();
  return bytes;
}

Lanes::Lanes(const TableSet& tables, const Survey& survey, const RowRules& rules,
             std::uint64_t own_lane_bytes)
    : survey_(survey), lanes_{{Family::kRows}, {Family::kTimers}} {
  std::vector<double> parts;                      // Of its file's keys, for each reference.
  std::unordered_map<const Table*, double> seen;  // Of each file, through all its references.
  std::map<std::pair<Family, StateId>, double> sizes;
  double total = 0;
  for (const TableRef& ref : tables.refs()) {
    const double part = parts.emplace_back(PartOfFile(ref, ref.keys()));
    double shown = 0;
    for (const StateStats& state : ref.info().states) {
      if (ref.placement.Hides(state.state)) continue;
      shown += part * PartOfState(ref, state);
      sizes[{ref.info().family, state.state}] += part * static_cast<double>(state.bytes);
      total += part * static_cast<double>(state.bytes);
    }
    seen[ref.table.get()] += shown;
    for (const ValueFileUse& use : ref.info().values) {
      Use& all = pointed_to_[use.file.hash];
      all.bytes += shown * static_cast<double>(use.bytes);
      ++all.references;
      value_bytes_ += shown * static_cast<double>(use.bytes);
    }
  }

  std::map<std::pair<Family, StateId>, std::size_t> lane_of;
  for (const auto& [state, bytes] : sizes) {
    const bool alone = bytes >= std::max(static_cast<double>(own_lane_bytes), total / kMaxLanes);
    if (alone) lanes_.push_back({state.first});
    const std::size_t lane = alone ? lanes_.size() - 1 : static_cast<std::size_t>(state.first);
    lanes_[lane_of[state] = lane].states.push_back(state.second);
  }

  for (std::size_t i = 0; i < parts.size(); ++i) {
    const TableRef& ref = tables.refs()[i];
    std::map<std::size_t, double> shown;
    for (const StateStats& state : ref.info().states) {
      if (ref.placement.Hides(state.state)) continue;
      shown[lane_of.at({ref.info().family, state.state})] += parts[i] * PartOfState(ref, state);
    }
    for (const auto& [number, part] : shown) {
      Holding holding = {.ref = &ref,
                         .keys = ref.keys(),
                         .table = part * static_cast<double>(ref.info().size),
                         .garbage = Garbage(ref, lanes_[number], rules)};
      holding.held = holding.table / std::clamp(seen.at(ref.table.get()), 1e-12, 1.0);
      for (const ValueFileUse& use : ref.info().values) {
        holding.values += part * static_cast<double>(use.bytes);
        holding.held += part * static_cast<double>(use.bytes) / UseOf(use.file);
      }
      lanes_[number].holdings.push_back(std::move(holding));
    }
  }
  std::erase_if(lanes_, [](const Lane& lane) { return lane.holdings.empty(); });
  for (Lane& lane : lanes_) {
    std::ranges::stable_sort(lane.holdings, {}, [](const Holding& holding) {
      return std::pair(~holding.ref->placement.sequence, std::string_view(holding.keys.from));
    });
  }
}

double Lanes::UseOf(const StoredFile& value_file) const {
  return std::clamp(pointed_to_.at(value_file.hash).bytes / static_cast<double>(value_file.size),
                    1e-12, 1.0);
}

// Groups are known exactly. Within a group, samples have to do.
double Lanes::PartOfFile(const TableRef& ref, const KeyRange& range) const {
  if (range.empty()) return 0;
  const KeyGroupRange groups = range.groups();
  const double in_groups = ref.info().ShareOf(groups);
  const KeyRange whole =
      KeyRange::Of(groups).Intersect({ref.info().smallest_key, ref.info().largest_key + '\0'});
  if (range.from <= whole.from && range.to >= whole.to) return in_groups;

  // Each starts with a little, so that no part counts as nothing.
  double inside = 0.25;
  double all = 0.5;
  for (const Survey::Verdict& verdict : survey_.Of(*ref.table)) {
    const auto weight = static_cast<double>(verdict.sample->weight);
    if (whole.Contains(verdict.sample->key)) all += weight;
    if (range.Contains(verdict.sample->key)) inside += weight;
  }
  return in_groups * inside / all;
}

double Lanes::PartWithin(const TableRef& ref, const KeyRange& range) const {
  const KeyRange keys = ref.keys();
  if (range.from <= keys.from && range.to >= keys.to) return 1;
  return std::min(1.0, PartOfFile(ref, keys.Intersect(range)) / PartOfFile(ref, keys));
}

double Lanes::Garbage(const TableRef& ref, const Lane& lane, const RowRules& rules) const {
  double all = 0;
  double dead = 0;
  for (const Survey::Verdict& verdict : survey_.Of(*ref.table)) {
    const Sample& sample = *verdict.sample;
    if (!ref.Shows(sample.key) || !std::ranges::binary_search(lane.states, StateOf(sample.key)))
      continue;
    all += static_cast<double>(sample.weight);
    if (Survey::IsGarbage(verdict, ref, rules)) dead += static_cast<double>(sample.weight);
  }
  return all > 0 ? dead / all : 0;
}

}  // namespace weir
