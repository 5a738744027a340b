#include "table/table_info.h"

#include <algorithm>

namespace weir {
namespace {

auto FirstFrom(const std::vector<GroupExtent>& groups, KeyGroup group) {
  return std::ranges::lower_bound(groups, group, {}, &GroupExtent::group);
}

std::uint64_t BytesBefore(const std::vector<GroupExtent>& groups, KeyGroup group) {
  const auto next = FirstFrom(groups, group);
  return next == groups.begin() ? 0 : std::prev(next)->end;
}

auto FindQueue(auto& timers, StateId queue) {
  return std::ranges::lower_bound(timers, queue, {},
                                  [](const std::string& timer) { return StateOf(timer); });
}

}  // namespace

const StateStats* TableInfo::StatsOf(StateId state) const {
  const auto stats = std::ranges::lower_bound(states, state, {}, &StateStats::state);
  return stats != states.end() && stats->state == state ? &*stats : nullptr;
}

std::uint64_t TableInfo::FilterBytes() const {
  if (!is_format_1() || family == Family::kTimers) return filter_bytes;
  std::uint64_t rows = 0;
  for (const StateStats& state : states) rows += state.rows;
  return rows + rows / 4;
}

std::uint64_t TableInfo::RawBytesIn(KeyGroupRange range) const {
  return range.empty() ? 0 : BytesBefore(groups, range.end) - BytesBefore(groups, range.begin);
}

double TableInfo::ShareOf(KeyGroupRange range) const {
  return static_cast<double>(RawBytesIn(range)) / static_cast<double>(raw_bytes());
}

KeyGroupRange TableInfo::Occupied(KeyGroupRange range) const {
  const auto first = FirstFrom(groups, range.begin);
  const auto end = FirstFrom(groups, range.end);
  return first < end ? KeyGroupRange{first->group, std::prev(end)->group + 1} : KeyGroupRange{};
}

std::vector<GroupExtent> TableInfo::ExtentsFor(KeyGroupRange range) const {
  auto first = FirstFrom(groups, range.begin);
  if (first != groups.begin()) --first;  // Its end is where the range starts.
  const auto end = FirstFrom(groups, range.end);
  std::vector<GroupExtent> extents(first, end);
  if (end != groups.end()) extents.push_back(groups.back());
  return extents;
}

void Floors::Raise(std::string_view fired_timer) {
  const auto floor = FindQueue(timers_, StateOf(fired_timer));
  if (floor == timers_.end() || StateOf(*floor) != StateOf(fired_timer)) {
    timers_.emplace(floor, fired_timer);
  } else if (FiresBefore(*floor, fired_timer)) {
    *floor = fired_timer;
  }
}

void Floors::Raise(const Floors& other) {
  for (const std::string& timer : other.timers_) Raise(timer);
}

std::optional<std::string_view> Floors::Of(StateId queue) const {
  const auto floor = FindQueue(timers_, queue);
  if (floor == timers_.end() || StateOf(*floor) != queue) return std::nullopt;
  return *floor;
}

bool Floors::Covers(std::string_view timer) const {
  const std::optional<std::string_view> floor = Of(StateOf(timer));
  return floor && !FiresBefore(*floor, timer);
}

std::string Floors::FirstAbove(std::string_view timer) const {
  const std::string_view floor = *Of(StateOf(timer));
  if (GroupOf(timer) == GroupOf(floor)) return std::string(floor) + '\0';

  std::string key(timer.substr(0, kTimerTimeOffset));
  AppendTime(TimeOf(floor), key);
  if (GroupOf(timer) < GroupOf(floor)) key += kAfterAllKeys;  // It has fired this time too.
  return key;
}

}  // namespace weir
