#include "tools/inspect/rewrite/patch/part_patch.h"

#include <algorithm>
#include <array>

#include "backend/state_rules.h"
#include "lsm/run_writer.h"
#include "state/live_rows.h"
#include "table/list_elements.h"

namespace weir::rewrite {
namespace {

std::string StoredKey(Family family, const KeyParts& parts) {
  std::string key;
  AppendKey(family, parts, key);
  return key;
}

KeyParts SideOf(KeyParts key) {
  key.tag = Tag::kSide;
  return key;
}

}  // namespace

void DropKeyedStates(Part& part, FunctionRef<bool(const StateDescriptor&)> unwanted) {
  for (const StoredState& state : part.states) {
    if (!unwanted(state.descriptor)) continue;
    const StateId id = StateIdOf(state.descriptor);
    for (auto& [info, placement] : part.tables) {
      if (info->StatsOf(id) == nullptr || placement.Hides(id)) continue;
      placement.hidden.insert(std::ranges::lower_bound(placement.hidden, id), id);
    }
  }
  std::erase_if(part.states, [&](const StoredState& state) { return unwanted(state.descriptor); });
  std::erase_if(part.tables, [](const PlacedTable& table) {
    return std::ranges::all_of(table.info->states, [&](const StateStats& stats) {
      return table.placement.Hides(stats.state);
    });
  });
}

PartPatch::PartPatch(Part& part, std::shared_ptr<const TableSet> tables, Draft& draft)
    : part_(part), tables_(std::move(tables)), draft_(draft), rows_(draft.scratch()) {
  for (const auto& [info, placement] : part.tables) {
    sequence_ = std::max(sequence_, placement.sequence + 1);
    first_fragment_ = std::max(first_fragment_, info->highest_fragment + 1);
  }
}

Result<Content> PartPatch::ReadList(const StateDescriptor& state, const std::string& scope) const {
  Content content;
  const StateId id = StateIdOf(state);
  RowCursor rows(tables_->runs(id), {.state = id, .scope = scope});
  WEIR_RETURN_IF_ERROR(rows.Seek(scope));
  while (rows.valid()) {
    WEIR_ASSIGN_OR_RETURN(const KeyParts key, ParseStoredKey(Family::kRows, rows.key()));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row,
                          ReadLiveRow(*tables_, state, part_.clocks, key, rows.row()));
    ListElements elements(row.value_or(Row()), part_.clocks.CutoffOf(state.ttl));
    for (ListElement element; elements.Next(element);) content.Add(element);
    if (!elements.ok()) return MalformedRow(state, key.key);
    WEIR_RETURN_IF_ERROR(rows.Next());
  }
  return content;
}

Result<Content> PartPatch::ReadTimer(const Edit& edit, const std::string& key) const {
  Content content;
  RowCursor timers(tables_->runs(edit.state, Family::kTimers), {.state = edit.state});
  WEIR_RETURN_IF_ERROR(timers.Seek(key));
  if (timers.valid() && timers.key() == key && !timers.row().empty()) content.Add({});
  return content;
}

Result<Content> PartPatch::ReadCell(const StateDescriptor& state, KeyParts key,
                                    bool& has_side_row) const {
  std::string bytes;
  const auto read = [&](const KeyParts& parts) -> Result<std::optional<Row>> {
    WEIR_RETURN_IF_ERROR(tables_->Get(StoredKey(Family::kRows, parts), bytes));
    return ReadLiveRow(*tables_, state, part_.clocks, parts, bytes);
  };
  Content content;
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row, read(key));
  if (row) content.Add({row->payload, row->stamp});
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> side, read(SideOf(key)));
  has_side_row = !bytes.empty();
  if (side && !content.empty()) content.filter_times = side->payload;
  return content;
}

Status PartPatch::AddRow(Family family, std::string_view key, std::string_view row) {
  return rows_.Add(std::string(1, static_cast<char>(family)).append(key), row);
}

Result<Content> PartPatch::Apply(const StateDescriptor& state, Edit& edit) {
  const Family family = edit.family();
  const bool is_list = edit.kind == EntryKind::kList;
  std::string key = StoredKey(family, edit.parts());
  if (is_list) key.resize(ScopeSize(key));
  bool has_side_row = false;
  WEIR_ASSIGN_OR_RETURN(Content before, is_list ? ReadList(state, key)
                                        : family == Family::kTimers
                                            ? ReadTimer(edit, key)
                                            : ReadCell(state, edit.parts(), has_side_row));
  Content& after = edit.content;
  before.filter_times = before.filter_times.value_or("");
  after.filter_times = after.empty() ? "" : after.filter_times.value_or(*before.filter_times);
  if (after == before) return before;

  // Under a list's scope, an empty row is a clear.
  if (is_list || after.empty()) WEIR_RETURN_IF_ERROR(AddRow(family, key, {}));
  if (has_side_row && after.filter_times->empty()) {
    WEIR_RETURN_IF_ERROR(AddRow(family, StoredKey(family, SideOf(edit.parts())), {}));
  }
  WEIR_RETURN_IF_ERROR(ForEachRow(edit, state.ttl.has_value(), first_fragment_,
                                  [&](std::string_view row_key, std::string_view row) {
                                    return AddRow(family, row_key, row);
                                  }));
  return before;
}

Status PartPatch::Finish() {
  const TableHome home = {draft_.scratch().directory, std::make_shared<BlockCache>(0)};
  // Expiry is left to whoever reads the rows.
  const auto rules = StateRules(part_.states, part_.key_schema).At(ClockTimes());
  const auto keep_deletions = [](std::string_view) { return true; };
  std::array<RunWriter, 2> runs = {RunWriter(home, *rules, Family::kRows, keep_deletions),
                                   RunWriter(home, *rules, Family::kTimers, keep_deletions)};
  WEIR_RETURN_IF_ERROR(rows_.Drain([&](std::string_view key, std::string_view row) {
    return runs[key.front()].Add(key.substr(1), row);
  }));
  for (RunWriter& run : runs) {
    WEIR_ASSIGN_OR_RETURN(const WrittenRun written, run.Finish());
    for (const std::shared_ptr<const Table>& table : written.tables) {
      draft_.Keep(*table);
      part_.tables.push_back(
          {table->shared_info(), {table->info().Occupied(part_.groups), sequence_}});
      part_.holds_each_key_once = false;
    }
  }
  return {};
}

}  // namespace weir::rewrite
