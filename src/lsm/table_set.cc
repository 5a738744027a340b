#include "lsm/table_set.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "lsm/read_plan.h"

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

using Candidates = absl::InlinedVector<const TableRef*, 16>;

std::span<const Run> RunsAbove(std::span<const Run> runs, std::uint64_t sequence) {
  return {runs.begin(),
          std::ranges::find_if(runs, [&](Run run) { return SequenceOf(run) <= sequence; })};
}

// The files whose filters a look-up asks, newest first.
Candidates CandidatesFor(std::span<const Run> runs, Family family, const Probe& probe) {
  // Filters have only a list's scope, which most newer files have too.
  const std::uint64_t fragment = family == Family::kRows && probe.scope.size() < probe.key.size()
                                     ? FragmentNumberOf(probe.key, probe.scope.size())
                                     : UINT64_MAX;
  Candidates candidates;
  for (const Run run : runs) {
    const TableRef* ref = FileFor(run, probe.key);
    if (ref != nullptr && fragment >= ref->info().lowest_fragment) {
      candidates.push_back(ref);
      ref->table->Prefetch(ref->HashFor(probe));
    }
  }
  return candidates;
}

// By the pages that are in memory.
bool FiltersRuleOut(std::span<const Run> runs, const Probe& probe) {
  return std::ranges::all_of(CandidatesFor(runs, Family::kRows, probe), [&](const TableRef* ref) {
    return ref->table->AskInMemory(ref->HashFor(probe)) == false;
  });
}

[[gnu::noinline]] Status StartTogether(std::span<const TableRef* const> files,
                                       std::span<const Run> with_clears, const Probe& probe) {
  ReadPlan plan;
  for (const Run run : with_clears) plan.AddClear(run, probe);
  plan.AddLookUp(files, probe, /*every_version=*/false);
  return plan.Start();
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
  const std::span<const Run> newer = RunsAbove(state->second.runs, above_sequence);
  const Probe probe(key);
  const Candidates candidates = CandidatesFor(newer, family, probe);

  bool has_started = false;
  if (state->second.has_clears && !probe.scope.empty()) {
    has_started = std::ranges::any_of(candidates, [&](const TableRef* ref) {
      return ref->table->is_remote() && ref->StatsOf(state->first)->clears > 0;
    });
    if (has_started) WEIR_RETURN_IF_ERROR(StartTogether(candidates, newer, probe));
    for (const Run run : newer) {
      WEIR_ASSIGN_OR_RETURN(found.cleared, Clears(run, probe, cursor));
      if (!found.cleared) continue;
      above_sequence = SequenceOf(run) - 1;
      break;
    }
  }

  for (std::span<const TableRef* const> rest = candidates; !rest.empty(); rest = rest.subspan(1)) {
    const TableRef* ref = rest.front();
    if (ref->placement.sequence <= above_sequence) break;
    const std::optional<bool> answer = ref->table->AskInMemory(ref->HashFor(probe));
    if (answer == false) continue;
    // It would wait for the store here, and may well have to go on afterwards.
    if (!(answer && ref->FiltersExactly(probe)) && !has_started && rest.size() > 1 &&
        ref->table->is_remote()) {
      WEIR_RETURN_IF_ERROR(StartTogether(rest, {}, probe));
      has_started = true;
    }
    if (!answer) {
      WEIR_ASSIGN_OR_RETURN(const bool may_hold, ref->MayHold(ref->HashFor(probe)));
      if (!may_hold) continue;
    }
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
  buffers.source = found.ref;
  if (found.ref == nullptr) return std::string_view();
  return found.ref->Present(key, buffers.cursor.row(), buffers.rows);
}

Status TableSet::ForEachNeighbour(LookUpBuffers& buffers, NeighbourVisitor visit) const {
  const TableRef& source = *buffers.source;
  const StateId id = StateOf(buffers.cursor.key());
  const OfState& state = states(Family::kRows).at(id);
  if (state.has_clears) return {};  // Get() would look for them. No value state has any.
  const std::span<const Run> newer = RunsAbove(state.runs, source.placement.sequence);
  return buffers.cursor.ForEachInBlock([&](std::string_view key, std::string_view row) {
    if (StateOf(key) != id || !source.Shows(key) || IsIndirect(row)) return;
    if (!newer.empty() && !FiltersRuleOut(newer, Probe(key))) return;
    row = source.placement.expiry.Apply(key, row, buffers.rows.scratch);
    if (!row.empty()) visit(key, row);
  });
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

bool TableSet::HasRemoteFiles() const {
  // The oldest are the likeliest.
  return std::any_of(refs_.rbegin(), refs_.rend(), [](const TableRef& ref) {
    return ref.table->is_remote() || ref.table->has_remote_values();
  });
}

void TableSet::PlanLookUp(Family family, std::string_view key, std::uint64_t above_sequence,
                          bool every_version, ReadPlan& plan) const {
  const auto state = states(family).find(StateOf(key));
  if (state == states(family).end()) return;
  const std::span<const Run> newer = RunsAbove(state->second.runs, above_sequence);
  const Probe probe(key);
  if (state->second.has_clears && !probe.scope.empty()) {
    for (const Run run : newer) plan.AddClear(run, probe);
  }
  plan.AddLookUp(CandidatesFor(newer, family, probe), probe, every_version);
}

void TableSet::PlanScan(std::string_view scope, ReadPlan& plan) const {
  const Probe probe(scope);
  for (const Run run : runs(StateOf(scope))) {
    const auto ref =
        std::ranges::partition_point(run, [&](const TableRef& r) { return r.EndsBefore(scope); });
    if (ref != run.end() && !ref->StartsAfterScope(scope) && ref->StatsOf(StateOf(scope))) {
      plan.AddScan(*ref, probe);
    }
  }
}

Status TableSet::HintFiltersOf(StateId state) const {
  ReadHints hints;
  for (const Run run : runs(state)) {
    for (const TableRef& ref : run) {
      if (ref.filter_fits && ref.StatsOf(state) != nullptr) ref.table->HintTail(hints);
    }
  }
  return hints.Send();
}

Result<std::optional<std::string>> TableSet::KeyBefore(std::string_view key,
                                                       std::size_t blocks) const {
  Candidates files;
  ReadHints hints;
  for (const Run run : runs(StateOf(key))) {
    const auto after = std::ranges::partition_point(
        run, [&](const TableRef& ref) { return ref.keys().from < key; });
    if (after != run.begin()) files.emplace_back(&*std::prev(after))->table->HintTail(hints);
  }
  WEIR_RETURN_IF_ERROR(hints.Send());

  std::optional<std::string> start;
  for (const TableRef* ref : files) {
    const KeyRange keys = ref->keys();
    WEIR_ASSIGN_OR_RETURN(const std::optional<std::string> indexed,
                          ref->table->KeyBefore(std::min<std::string_view>(key, keys.to), blocks));
    start = std::max({start, indexed, std::optional(keys.from)});
  }
  return start;
}

}  // namespace weir
