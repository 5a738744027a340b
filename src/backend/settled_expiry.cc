#include "backend/settled_expiry.h"

#include <set>

namespace weir {
namespace {

struct StateFloor {
  StateId state;
  KeyGroupRange groups;
  ExpiryFloor floor;
};

std::vector<StateFloor> FloorsOf(const Part& part) {
  std::vector<StateFloor> floors;
  for (const StoredState& state : part.states) {
    const std::optional<Ttl>& ttl = state.descriptor.ttl;
    if (!ttl || part.clocks[ttl->domain] == ClockTimes::kUnset) continue;
    ExpiryFloor floor = {part.clocks.CutoffOf(ttl)};
    const std::int64_t latest = part.latest_finite[ttl->domain];
    if (part.clocks[ttl->domain] == kEndOfTime && latest != ClockTimes::kUnset) {
      floor.final_stamp = latest;
    }
    floors.push_back({StateIdOf(state.descriptor), state.groups, floor});
  }
  return floors;
}

// A state's TTL may differ between groups, so the table may need a placement for each range.
void AddPlacements(const PlacedTable& table, std::vector<StateFloor> floors,
                   std::vector<PlacedTable>& out) {
  const KeyGroupRange visible = table.placement.visible;
  std::erase_if(floors, [&](const StateFloor& state) {
    const StateStats* stats = table.info->StatsOf(state.state);
    return table.info->family != Family::kRows || stats == nullptr || stats->times.empty() ||
           state.groups.Intersect(visible).empty();
  });
  std::set<KeyGroup> bounds = {visible.begin, visible.end};
  for (const StateFloor& state : floors) {
    const KeyGroupRange shared = state.groups.Intersect(visible);
    bounds.insert({shared.begin, shared.end});
  }
  for (auto begin = bounds.begin(); std::next(begin) != bounds.end(); ++begin) {
    Placement& placement = out.emplace_back(table).placement;
    placement.visible = {*begin, *std::next(begin)};
    for (const StateFloor& state : floors) {
      if (state.groups.Contains(*begin)) placement.expiry.Add(state.state, state.floor);
    }
  }
}

}  // namespace

std::vector<PlacedTable> TablesWithSettledExpiry(const Part& part) {
  const std::vector<StateFloor> floors = FloorsOf(part);
  std::vector<PlacedTable> tables;
  for (const PlacedTable& table : part.tables) AddPlacements(table, floors, tables);
  return tables;
}

}  // namespace weir
