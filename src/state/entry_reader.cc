#include "state/entry_reader.h"

namespace weir {

EntryReader::EntryReader(std::shared_ptr<const TableSet> tables, std::vector<StoredState> states,
                         const ClockTimes& clocks)
    : tables_(std::move(tables)),
      states_(std::move(states)),
      clocks_(clocks),
      rows_(*tables_, states_, clocks) {}

Status EntryReader::Seek(std::string_view stored_key) {
  elements_ = {};
  return rows_.Seek(stored_key);
}

Result<const StateEntry*> EntryReader::Next() {
  while (true) {
    if (ListElement element; elements_.Next(element)) {
      entry_.value = element.bytes;
      entry_.time = element.stamp;
      return &entry_;
    }
    if (!elements_.ok()) return MalformedRow(*entry_.state, entry_.key);

    WEIR_ASSIGN_OR_RETURN(const LiveRow* live, rows_.Next());
    if (live == nullptr) return nullptr;
    const auto& [state, stored_key, key, row] = *live;
    if (key.tag == Tag::kSide) continue;
    entry_ = {.state = state,
              .group = key.group,
              .key = key.key,
              .name_space = key.name_space,
              .map_key = state->kind == StateKind::kMap ? key.suffix : std::string_view(),
              .value = row.payload,
              .time = IsTimerKind(state->kind) ? key.time : row.stamp};
    if (!row.is_list()) return &entry_;
    elements_ = ListElements(row, clocks_.CutoffOf(state->ttl));
  }
}

}  // namespace weir
