#include "state/live_rows.h"

#include <set>
#include <vector>

#include "base/error.h"

namespace weir {

Status MalformedRow(const StateDescriptor& state, std::string_view key) {
  return Error(StatusCode::kCorruption, "state {}: a stored row of key {} is malformed",
               Quote(FullName(state)), Quote(key));
}

Result<KeyParts> ParseStoredKey(Family family, std::string_view stored_key) {
  if (const std::optional<KeyParts> key = ParseKey(family, stored_key)) return *key;
  return Error(StatusCode::kCorruption, "the stored key {} is malformed", Quote(stored_key));
}

Result<std::optional<Row>> ReadLiveRow(const TableSet& tables, const StateDescriptor& state,
                                       const ClockTimes& clocks, const KeyParts& key,
                                       std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  std::optional<Row> row = Row::Parse(bytes);
  if (!row) return MalformedRow(state, key.key);
  const Cutoff cutoff = clocks.CutoffOf(state.ttl);
  if (row->leased() && !cutoff.Expires(*row)) {
    KeyParts side_parts = key;
    side_parts.tag = Tag::kSide;
    std::string side_key;
    std::string side_bytes;
    AppendKey(Family::kRows, side_parts, side_key);
    WEIR_RETURN_IF_ERROR(tables.Get(side_key, side_bytes));
    if (side_bytes.empty()) return std::nullopt;
    const std::optional<Row> side = Row::Parse(side_bytes);
    if (!side || !side->stamped()) return MalformedRow(state, key.key);
    row->flags = Row::kStamped;
    row->stamp = side->stamp;
  }
  if (cutoff.Expires(*row)) return std::nullopt;
  if (row->is_list() != (state.kind == StateKind::kList) ||
      row->stamped() != state.ttl.has_value()) {
    return MalformedRow(state, key.key);
  }
  return row;
}

LiveRows::LiveRows(const TableSet& tables, std::span<const StoredState> states,
                   const ClockTimes& clocks, std::optional<Family> only)
    : tables_(tables), clocks_(clocks) {
  std::set<Family> families;
  for (const StoredState& state : states) {
    const Family family = FamilyOf(state.descriptor.kind);
    if (only && family != *only) continue;
    states_.emplace(StateIdOf(state.descriptor), &state);
    families.insert(family);
  }
  std::vector<Run> runs;
  for (const Family family : families) {
    runs.insert(runs.end(), tables.runs(family).begin(), tables.runs(family).end());
  }
  RowSelection selection;
  if (!states_.empty() && states_.begin()->first == states_.rbegin()->first) {
    selection.state = states_.begin()->first;
  }
  rows_.emplace(runs, selection);
}

Status LiveRows::Seek(std::string_view stored_key) {
  position_ = Position::kAtUnreadRow;
  return rows_->Seek(stored_key);
}

Result<const LiveRow*> LiveRows::Next() {
  if (position_ == Position::kBeforeStart) WEIR_RETURN_IF_ERROR(Seek(StatePrefix(0)));
  while (true) {
    if (position_ == Position::kAtReadRow && rows_->valid()) WEIR_RETURN_IF_ERROR(rows_->Next());
    position_ = Position::kAtReadRow;
    WEIR_RETURN_IF_ERROR(rows_->status());
    if (!rows_->valid()) return nullptr;

    const std::string_view stored_key = rows_->key();
    const std::string_view bytes = rows_->row();
    const StateDescriptor* state = bytes.empty() ? nullptr : FindState(stored_key);
    if (state == nullptr) continue;
    WEIR_ASSIGN_OR_RETURN(const KeyParts key, ParseStoredKey(FamilyOf(state->kind), stored_key));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row,
                          ReadLiveRow(tables_, *state, clocks_, key, bytes));
    if (!row) continue;
    live_ = {state, stored_key, key, *row};
    return &live_;
  }
}

const StateDescriptor* LiveRows::FindState(std::string_view stored_key) const {
  const auto [first, end] = states_.equal_range(StateOf(stored_key));
  for (auto state = first; state != end; ++state) {
    if (state->second->groups.Contains(GroupOf(stored_key))) return &state->second->descriptor;
  }
  return nullptr;
}

}  // namespace weir
