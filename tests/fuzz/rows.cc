// An input is a family and then sized keys and rows. They become a table file with valid checksums,
// which takes the place of the sample's.

#include <algorithm>
#include <map>

#include "backend/state_rules.h"
#include "fuzz/snapshots.h"
#include "fuzz/target.h"
#include "lsm/run_writer.h"
#include "support/assertions.h"
#include "support/files.h"

namespace weir::fuzz {
namespace {

using test::Must;

// Leaves out what no file can show to the sample's instance.
std::map<std::string_view, std::string_view> RowsIn(std::string_view input, Family family) {
  std::map<std::string_view, std::string_view> rows;
  for (ByteReader in(input); in.ok() && !in.empty();) {
    const std::string_view key = in.Sized();
    const std::string_view row = in.Sized();
    if (key.size() >= ShortestKey(family) && SamplePart().groups.Contains(GroupOf(key))) {
      rows[key] = row;
    }
  }
  return rows;
}

void Run(std::string_view input) {
  const auto family = static_cast<Family>(TakeChoice(input) % 2);
  const auto rows = RowsIn(input, family);
  if (rows.empty()) return;
  Part part = SamplePart();
  part.tables.clear();
  part.operator_states.clear();
  std::erase_if(part.states, [&](const StoredState& state) {  // They would only cost time.
    return std::ranges::none_of(
        rows, [&](const auto& row) { return StateOf(row.first) == StateIdOf(state.descriptor); });
  });

  const test::TempDir root;
  rewrite::Draft draft = NewDraft(root.path());
  const TableHome home = {draft.scratch().directory, std::make_shared<BlockCache>(0)};
  const auto rules = StateRules(part.states, part.key_schema).At(ClockTimes());
  RunWriter writer(home, *rules, family, [](std::string_view) { return true; });
  for (const auto& [key, row] : rows) Must(writer.Add(key, row));
  for (const auto& table : Must(writer.Finish()).tables) {
    draft.Keep(*table);
    part.tables.push_back({table->shared_info(), {part.groups, 1}});
  }
  draft.Add({part});
  UseInEveryWay(Must(draft.Publish()).uri);
}

// The sample's rows, a few at a time.
Seeds SampleRows() {
  std::map<std::pair<Family, StateId>, std::string> seeds;
  for (const Table* table : Must(Sample().TablesOf(SamplePart()))->files()) {
    TableCursor rows(*table);
    for (Must(rows.Seek({})); rows.valid() && GroupOf(rows.key()) < kMaxKeyGroups;
         Must(rows.Next())) {
      std::string& seed = seeds[{table->info().family, StateOf(rows.key())}];
      if (seed.size() > 1000) continue;
      AppendSized(rows.key(), seed);
      AppendSized(rows.row(), seed);
    }
  }
  Seeds inputs;
  for (const auto& [state, seed] : seeds) {
    inputs.push_back(WithChoice(static_cast<unsigned>(state.first), seed));
  }
  return inputs;
}

}  // namespace

const Target kRows = {"rows", Run, SampleRows};

}  // namespace weir::fuzz
