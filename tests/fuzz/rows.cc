// An input is a choice and then sized keys and rows, where an empty key starts a newer run. They
// become table files and value files with valid checksums, which take the place of the sample's.

#include <algorithm>
#include <map>
#include <ranges>

#include "backend/state_rules.h"
#include "fuzz/snapshots.h"
#include "fuzz/target.h"
#include "lsm/run_writer.h"
#include "support/assertions.h"
#include "support/files.h"

namespace weir::fuzz {
namespace {

using test::Must;

using Rows = std::map<std::string_view, std::string_view>;

// The bits of a choice.
constexpr unsigned kOfTimers = 1;
constexpr unsigned kSmallValuesGoApart = 2;

constexpr std::size_t kMaxRuns = 4;

// Leaves out what no file can show to the sample's instance.
std::vector<Rows> RunsIn(std::string_view input, Family family) {
  std::vector<Rows> runs(1);
  for (ByteReader in(input); in.ok() && !in.empty();) {
    const std::string_view key = in.Sized();
    const std::string_view row = in.Sized();
    if (key.empty() && runs.size() < kMaxRuns) runs.emplace_back();
    if (key.size() >= ShortestKey(family) && SamplePart().groups.Contains(GroupOf(key))) {
      runs.back()[key] = row;
    }
  }
  std::erase(runs, Rows());
  return runs;
}

void Run(std::string_view input) {
  const unsigned choice = TakeChoice(input);
  const auto family = static_cast<Family>(choice & kOfTimers);
  const std::vector<Rows> runs = RunsIn(input, family);
  if (runs.empty()) return;
  Part part = SamplePart();
  part.tables.clear();
  part.operator_states.clear();
  std::erase_if(part.states, [&](const StoredState& state) {  // They would only cost time.
    return std::ranges::none_of(runs | std::views::join, [&](const auto& row) {
      return StateOf(row.first) == StateIdOf(state.descriptor);
    });
  });

  const test::TempDir root;
  rewrite::Draft draft = NewDraft(root.path());
  TableHome home = {draft.scratch().directory, std::make_shared<BlockCache>(0)};
  if ((choice & kSmallValuesGoApart) != 0) home.large_value_bytes = 1 + kTimeBytes + 8;
  const auto rules = StateRules(part.states, part.key_schema).At(ClockTimes());
  for (std::uint64_t sequence = 0; const Rows& rows : runs) {
    RunWriter writer(home, *rules, family, [](std::string_view) { return true; });
    for (const auto& [key, row] : rows) Must(writer.Add(key, row));
    ++sequence;
    for (const auto& table : Must(writer.Finish()).tables) {
      draft.Keep(*table);
      part.tables.push_back({table->shared_info(), {part.groups, sequence}});
    }
  }
  draft.Add({part});
  UseInEveryWay(Must(draft.Publish()).uri);
}

// The rows of each state, a few from each file, and the oldest file first.
void AddSampleRows(Format format, Seeds& inputs) {
  std::map<std::pair<Family, StateId>, std::string> seeds;
  const std::vector<const Table*> tables =
      Must(Sample(format).TablesOf(SamplePart(format)))->files();
  ValueReader reader;
  for (const Table* table : tables | std::views::reverse) {
    std::map<StateId, std::string> runs;
    TableCursor rows(*table);
    for (Must(rows.Seek({})); rows.valid() && GroupOf(rows.key()) < kMaxKeyGroups;
         Must(rows.Next())) {
      std::string& run = runs[StateOf(rows.key())];
      if (run.size() > 500) continue;
      std::string_view row = rows.row();
      if (IsIndirect(row)) row = Must(table->ReadValue(Must(table->PointerIn(row)), reader));
      AppendSized(rows.key(), run);
      AppendSized(row, run);
    }
    for (const auto& [state, run] : runs) {
      std::string& seed = seeds[{table->info().family, state}];
      if (seed.size() < 3000) seed.append(run).append(2, '\0');
    }
  }
  const unsigned apart = format == Format::kCurrent ? kSmallValuesGoApart : 0;
  for (const auto& [state, seed] : seeds) {
    inputs.push_back(WithChoice(static_cast<unsigned>(state.first) | apart, seed));
  }
}

Seeds SampleRows() {
  Seeds inputs;
  for (const Format format : {Format::kFirst, Format::kCurrent}) AddSampleRows(format, inputs);
  return inputs;
}

}  // namespace

const Target kRows = {"rows", Run, SampleRows};

}  // namespace weir::fuzz
