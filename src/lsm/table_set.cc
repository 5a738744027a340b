#include "lsm/table_set.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace weir {
namespace {

// Timers are never looked up, so more runs cost them less.
constexpr std::size_t kTimerRunsPerRowRun = 4;

bool ShowsAnything(const TableRef& ref) {
  const auto has_rows = [&](const StateStats& state) {
    const std::optional<std::string_view> floor = ref.placement.floors.Of(state.state);
    const bool all_fired = floor && !state.times.empty() && state.times.back() < TimeOf(*floor);
    return !all_fired && !ref.placement.Hides(state.state);
  };
  return !ref.placement.visible.empty() && !ref.keys().empty() &&
         std::ranges::any_of(ref.info().states, has_rows);
}

// The most files of these runs that have a key in common.
std::size_t MostOverlapping(std::span<const Run> runs, StateId state) {
  std::vector<std::pair<std::string, int>> edges;
  for (const Run run : runs) {
    for (const TableRef& ref : run) {
      if (ref.StatsOf(state) == nullptr) continue;
      KeyRange keys = ref.keys();
      edges.emplace_back(std::move(keys.from), 1);
      edges.emplace_back(std::move(keys.to), -1);
    }
  }
  std::ranges::sort(edges);
  int most = 0;
  int open = 0;
  for (const auto& [key, change] : edges) most = std::max(most, open += change);
  return most;
}

}  // namespace

void LookUpBuffers::ReleaseIfLarge() {
  cursor.ReleaseIfLarge();
  rows.ReleaseIfLarge();
}

TableSet::TableSet(std::vector<TableRef> refs) {
  for (TableRef& ref : refs) ref.placement.visible = ref.info().Occupied(ref.placement.visible);
  std::erase_if(refs, [](const TableRef& ref) { return !ShowsAnything(ref); });
  Arrange(std::move(refs));
  for (const Family family : {Family::kRows, Family::kTimers}) {
    for (const Run run : runs(family)) {
      for (const TableRef& ref : run) {
        for (const StateStats& stats : ref.info().states) {
          if (ref.placement.Hides(stats.state)) continue;
          OfState& state = states_[static_cast<int>(family)][stats.state];
          state.has_clears |= stats.clears > 0;
          if (state.runs.empty() || state.runs.back().data() != run.data())
            state.runs.push_back(run);
        }
      }
    }
  }
}

// Files with one sequence overlap where they have different states, and then make several runs.
void TableSet::Arrange(std::vector<TableRef> refs) {
  struct Placed {
    auto level() const { return std::tuple(ref->info().family, ~ref->placement.sequence); }

    TableRef* ref;
    KeyRange keys;
    std::size_t run = 0;  // Among those of its level.
  };
  std::vector<Placed> all;
  all.reserve(refs.size());
  for (TableRef& ref : refs) all.push_back({&ref, ref.keys()});
  std::ranges::stable_sort(all, {}, [](const Placed& placed) {
    return std::tuple(placed.level(), std::string_view(placed.keys.from));
  });

  std::vector<const Placed*> lasts;  // Of each run of the level.
  for (Placed& placed : all) {
    if (!lasts.empty() && lasts.front()->level() != placed.level()) lasts.clear();
    const auto cost = [&](const Placed* last) {
      if (last->keys.to > placed.keys.from) return 2;
      return last->ref->info().states.front().state == placed.ref->info().states.front().state ? 0
                                                                                               : 1;
    };
    const auto best = std::ranges::min_element(lasts, {}, cost);
    placed.run = best != lasts.end() && cost(*best) < 2 ? best - lasts.begin() : lasts.size();
    lasts.resize(std::max(lasts.size(), placed.run + 1));
    lasts[placed.run] = &placed;
  }

  const auto run_of = [](const Placed& placed) { return std::tuple(placed.level(), placed.run); };
  std::ranges::stable_sort(all, {}, run_of);
  refs_.reserve(all.size());
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::ranges::upper_bound(first, all.end(), run_of(*first), {}, run_of);
    const std::size_t start = refs_.size();
    for (; first != end; ++first) refs_.push_back(std::move(*first->ref));
    runs_[static_cast<int>(refs_.back().info().family)].push_back(Run(refs_).subspan(start));
  }
}

std::span<const Run> TableSet::runs(StateId state, Family family) const {
  const auto found = states(family).find(state);
  return found == states(family).end() ? std::span<const Run>() : found->second.runs;
}

std::vector<const Table*> TableSet::files() const {
  std::vector<const Table*> files;
  std::set<const Table*> seen;
  for (const TableRef& ref : refs_) {
    if (seen.insert(ref.table.get()).second) files.push_back(ref.table.get());
  }
  return files;
}

std::size_t TableSet::depth(std::size_t enough) const {
  std::size_t depth = 0;
  for (const Family family : {Family::kRows, Family::kTimers}) {
    const std::size_t weight = family == Family::kTimers ? kTimerRunsPerRowRun : 1;
    for (const auto& [id, state] : states(family)) {
      if (state.runs.size() / weight < enough) continue;
      depth = std::max(depth, MostOverlapping(state.runs, id) / weight);
    }
  }
  return depth;
}

bool TableSet::RunsAreDisjoint() const {
  for (const auto& of_family : states_) {
    for (const auto& [id, state] : of_family) {
      for (auto first = state.runs.begin(); first != state.runs.end();) {
        const auto end = std::find_if(first, state.runs.end(), [&](Run run) {
          return SequenceOf(run) != SequenceOf(*first);
        });
        if (end - first > 1 && MostOverlapping({first, end}, id) > 1) return false;
        first = end;
      }
    }
  }
  return true;
}

Result<TableSet::Found> TableSet::Find(Family family, std::string_view key,
                                       std::uint64_t above_sequence, TableCursor& cursor) const {
  Found found;
  const auto state = states(family).find(StateOf(key));
  if (state == states(family).end()) return found;
  const auto& [has_clears, all_runs] = state->second;
  const Probe probe(key);

  absl::InlinedVector<const TableRef*, 16> candidates;
  for (const Run run : all_runs) {
    if (SequenceOf(run) <= above_sequence) break;
    if (const TableRef* ref = FileFor(run, key)) {
      candidates.push_back(ref);
      ref->table->Prefetch(ref->HashFor(probe));
    }
  }
  if (has_clears && !probe.scope.empty()) {
    for (const Run run : all_runs) {
      if (SequenceOf(run) <= above_sequence || found.cleared) break;
      WEIR_ASSIGN_OR_RETURN(found.cleared, Clears(run, probe, cursor));
      if (found.cleared) above_sequence = SequenceOf(run) - 1;
    }
  }

  for (const TableRef* ref : candidates) {
    if (ref->placement.sequence <= above_sequence) break;
    WEIR_ASSIGN_OR_RETURN(const bool may_hold, ref->MayHold(ref->HashFor(probe)));
    if (!may_hold) continue;
    cursor.Open(*ref->table);
    WEIR_RETURN_IF_ERROR(cursor.Seek(key));
    if (cursor.key() == key) return Found{ref};
  }
  return found;
}

Status TableSet::Get(std::string_view key, std::string& row) const {
  LookUpBuffers buffers;
  WEIR_ASSIGN_OR_RETURN(row, Get(key, buffers));
  return {};
}

Result<std::string_view> TableSet::Get(std::string_view key, LookUpBuffers& buffers) const {
  WEIR_ASSIGN_OR_RETURN(const Found found, Find(Family::kRows, key, 0, buffers.cursor));
  if (found.ref == nullptr) return std::string_view();
  return found.ref->Present(key, buffers.cursor.row(), buffers.rows);
}

Result<bool> TableSet::Overrides(Family family, std::string_view key, std::uint64_t sequence,
                                 LookUpBuffers& buffers) const {
  WEIR_ASSIGN_OR_RETURN(const Found found, Find(family, key, sequence, buffers.cursor));
  return found.ref != nullptr || found.cleared;
}

Result<bool> TableSet::MayHold(Family family, std::string_view key, std::uint64_t below_sequence,
                               Table::Missing missing) const {
  const StateId state = StateOf(key);
  const std::span<const Run> all_runs = runs(state, family);
  if (all_runs.empty() || SequenceOf(all_runs.back()) >= below_sequence) return false;
  const bool of_timers = family == Family::kTimers;
  const Probe probe(key);
  const bool whole_scope = !of_timers && probe.scope.size() == key.size();

  for (const Run run : all_runs) {
    if (SequenceOf(run) >= below_sequence) continue;
    auto ref =
        std::ranges::partition_point(run, [&](const TableRef& r) { return r.EndsBefore(key); });
    for (; ref != run.end(); ++ref) {
      if (ref->StartsAfter(key) && !(whole_scope && ref->keys().from.starts_with(key))) break;
      const StateStats* stats = ref->StatsOf(state);
      if (stats == nullptr) continue;
      if (of_timers && !stats->times.empty() && TimeOf(key) > stats->times.back()) continue;
      if (!ref->filter_fits) return true;
      WEIR_ASSIGN_OR_RETURN(
          const bool may_hold,
          ref->table->MayHold(whole_scope ? probe.hashes.scope : ref->HashFor(probe), missing));
      if (may_hold) return true;
    }
  }
  return false;
}

Result<std::optional<std::string>> TableSet::KeyBefore(std::string_view key,
                                                       std::size_t blocks) const {
  std::optional<std::string> start;
  for (const Run run : runs(StateOf(key))) {
    const auto after = std::ranges::partition_point(
        run, [&](const TableRef& ref) { return ref.keys().from < key; });
    if (after == run.begin()) continue;
    const TableRef& ref = *std::prev(after);
    const KeyRange keys = ref.keys();
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::string> indexed,
                          ref.table->KeyBefore(std::min<std::string_view>(key, keys.to), blocks));
    start = std::max({start, indexed, std::optional(keys.from)});
  }
  return start;
}

}  // namespace weir
