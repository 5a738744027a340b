#include "tools/inspect/query/shown_rows.h"

#include <algorithm>
#include <map>
#include <utility>

namespace weir::query {

void ForEachShown(std::span<const PlacedTable> tables, FunctionRef<void(const ShownRows&)> visit) {
  std::multimap<KeyGroup, const PlacedTable*> by_first_group;
  for (const PlacedTable& table : tables)
    by_first_group.emplace(table.placement.visible.begin, &table);
  std::map<std::pair<ContentHash, StateId>, KeyGroup> visited_until;
  for (const auto& [first_group, table] : by_first_group) {
    const auto& [file, placement] = *table;
    for (const StateStats& state : file->states) {
      if (placement.Hides(state.state)) continue;
      KeyGroup& until = visited_until[{file->hash, state.state}];
      const KeyGroupRange groups = {std::max(until, first_group), placement.visible.end};
      if (groups.begin >= groups.end) continue;
      until = groups.end;
      visit({*file, state, groups});
    }
  }
}

}  // namespace weir::query
