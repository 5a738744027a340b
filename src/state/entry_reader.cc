#include "state/entry_reader.h"

#include "base/error.h"

namespace weir {
namespace {

Status Malformed(std::string_view key) {
  return Error(StatusCode::kCorruption, "a stored row of key {} is malformed", Quote(key));
}

}  // namespace

Result<std::optional<Row>> ResolveRow(const TableSet& tables, KeyParts key, std::string_view bytes,
                                      Cutoff cutoff) {
  if (bytes.empty()) return std::nullopt;
  std::optional<Row> row = Row::Parse(bytes);
  if (!row) return Malformed(key.key);
  if (row->leased() && !cutoff.Expires(*row)) {
    key.tag = Tag::kSide;
    std::string side_key;
    std::string side_bytes;
    AppendKey(Family::kRows, key, side_key);
    WEIR_RETURN_IF_ERROR(tables.Get(side_key, side_bytes));
    if (side_bytes.empty()) return std::nullopt;
    const std::optional<Row> side = Row::Parse(side_bytes);
    if (!side || !side->stamped()) return Malformed(key.key);
    row->flags = Row::kStamped;
    row->stamp = side->stamp;
  }
  return cutoff.Expires(*row) ? std::nullopt : row;
}

EntryReader::EntryReader(std::shared_ptr<const TableSet> tables, std::vector<StoredState> states,
                         const ClockTimes& clocks)
    : tables_(std::move(tables)), states_(std::move(states)), clocks_(clocks) {
  for (const StoredState& state : states_) by_id_.emplace(StateIdOf(state.descriptor), &state);
  std::vector<Run> runs;
  RowSelection selection;
  if (!by_id_.empty()) {
    runs = tables_->runs(Family::kRows);
    const std::vector<Run>& timers = tables_->runs(Family::kTimers);
    runs.insert(runs.end(), timers.begin(), timers.end());
    if (by_id_.begin()->first == by_id_.rbegin()->first) selection.state = by_id_.begin()->first;
  }
  rows_.emplace(runs, selection);
}

Status EntryReader::Seek(std::string_view stored_key) {
  position_ = Position::kAtUnreadRow;
  elements_ = ByteReader({});
  return rows_->Seek(stored_key);
}

Result<const StateEntry*> EntryReader::Next() {
  if (position_ == Position::kBeforeStart) WEIR_RETURN_IF_ERROR(Seek(StatePrefix(0)));
  while (true) {
    WEIR_ASSIGN_OR_RETURN(bool found, NextElement());
    if (found) return &entry_;
    if (position_ == Position::kAtReadRow && rows_->valid()) WEIR_RETURN_IF_ERROR(rows_->Next());
    position_ = Position::kAtReadRow;
    WEIR_RETURN_IF_ERROR(rows_->status());
    if (!rows_->valid()) return nullptr;
    WEIR_ASSIGN_OR_RETURN(found, ReadRow());
    if (found) return &entry_;
  }
}

const StoredState* EntryReader::FindState(std::string_view stored_key) const {
  const auto [first, end] = by_id_.equal_range(StateOf(stored_key));
  for (auto state = first; state != end; ++state) {
    if (state->second->groups.Contains(GroupOf(stored_key))) return state->second;
  }
  return nullptr;
}

// True if the row is itself an entry.
Result<bool> EntryReader::ReadRow() {
  const StoredState* state = rows_->row().empty() ? nullptr : FindState(rows_->key());
  if (state == nullptr) return false;
  const StateDescriptor& descriptor = state->descriptor;
  const std::optional<KeyParts> key = ParseKey(FamilyOf(descriptor.kind), rows_->key());
  if (!key) return Malformed(rows_->key());
  if (key->tag == Tag::kSide) return false;
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row,
                        ResolveRow(*tables_, *key, rows_->row(), clocks_.CutoffOf(descriptor.ttl)));
  if (!row) return false;
  if (row->is_list() != (descriptor.kind == StateKind::kList) ||
      row->stamped() != descriptor.ttl.has_value()) {
    return Malformed(key->key);
  }

  entry_ = {.state = &descriptor,
            .group = key->group,
            .key = key->key,
            .name_space = key->name_space,
            .map_key = descriptor.kind == StateKind::kMap ? key->suffix : std::string_view(),
            .value = row->payload,
            .time = IsTimerKind(descriptor.kind) ? key->time : row->stamp};
  if (row->is_list()) elements_ = ByteReader(row->payload);
  return !row->is_list();
}

Result<bool> EntryReader::NextElement() {
  while (!elements_.empty()) {
    const std::optional<Ttl>& ttl = entry_.state->ttl;
    const ListElement element = ReadElement(elements_, ttl.has_value());
    if (!elements_.ok()) return Malformed(entry_.key);
    if (ttl && clocks_.CutoffOf(ttl).Expires(element.stamp)) continue;
    entry_.value = element.bytes;
    entry_.time = element.stamp;
    return true;
  }
  return false;
}

}  // namespace weir
