#include "lsm/compaction.h"

#include <algorithm>

#include "lsm/row_cursor.h"

namespace weir {
namespace {

// The same file without the states of the merge, or with only those.
TableRef Hiding(TableRef ref, const Merge& merge, bool those_of_the_merge) {
  std::vector<StateId> hidden;
  for (const StateStats& stats : ref.info().states) {
    if (ref.placement.Hides(stats.state) ||
        std::ranges::binary_search(merge.states, stats.state) == those_of_the_merge) {
      hidden.push_back(stats.state);
    }
  }
  ref.placement.hidden = std::move(hidden);
  return ref;
}

// A merge moves a clear up to its newest run, or drops it. Either is right only for a whole scope.
Status KeepClearsWithTheirRows(const TableSet& inputs, Merge& merge) {
  const Probe end(merge.keys.to);
  if (merge.family != Family::kRows || merge.oldest == merge.newest || end.scope.empty() ||
      end.scope < merge.keys.from || end.scope.size() == end.key.size()) {
    return {};
  }
  TableCursor buffer;
  for (const Run run : inputs.runs(StateOf(end.scope))) {
    if (SequenceOf(run) > merge.newest) continue;
    WEIR_ASSIGN_OR_RETURN(const bool clears, Clears(run, end, buffer));
    if (!clears) continue;
    merge.keys.to = std::max(merge.keys.to, EndOfScope(end.scope));
    break;
  }
  return {};
}

Status WriteRow(const RowCursor& rows, const Merge& merge, ValueReader& reader, RunWriter& writer) {
  if (!IsIndirect(rows.row())) return writer.Add(rows.key(), rows.row());
  const Table& table = *rows.source().table;
  WEIR_ASSIGN_OR_RETURN(const ValuePointer pointer, table.PointerIn(rows.row()));
  if (!merge.emptied.contains(table.info().values[pointer.file].file.hash)) {
    return writer.AddPointer(rows.key(), pointer, table);
  }
  WEIR_ASSIGN_OR_RETURN(const std::string_view row, table.ReadValue(pointer, reader));
  return writer.Add(rows.key(), row);
}

}  // namespace

bool Merge::IsAboutStatesOf(const TableRef& ref) const {
  return ref.info().family == family &&
         std::ranges::any_of(ref.info().states, [&](const StateStats& stats) {
           return std::ranges::binary_search(states, stats.state) &&
                  !ref.placement.Hides(stats.state);
         });
}

bool Merge::Takes(const TableRef& ref) const {
  return ref.placement.sequence >= oldest && ref.placement.sequence <= newest &&
         IsAboutStatesOf(ref) && !ref.keys().Intersect(keys).empty();
}

Result<WrittenRun> WriteMerged(const TableSet& tables, Merge& merge, const RowRules& rules,
                               const TableHome& home, const std::stop_token& stop) {
  // With all their keys, since a clear before the merge's may reach into them.
  std::vector<TableRef> refs;
  for (const TableRef& ref : tables.refs()) {
    const std::uint64_t sequence = ref.placement.sequence;
    if (sequence >= merge.oldest && (sequence <= merge.newest || merge.sifts) &&
        merge.IsAboutStatesOf(ref)) {
      refs.push_back(Hiding(ref, merge, /*those_of_the_merge=*/false));
    }
  }
  const TableSet inputs(std::move(refs));
  WEIR_RETURN_IF_ERROR(KeepClearsWithTheirRows(inputs, merge));

  RunWriter writer(home, rules, merge.family, [&](std::string_view key) {
    return tables.MayHold(merge.family, key, merge.oldest);
  });
  RowCursor rows(inputs.runs(merge.family), {.as_stored = true});
  ValueReader reader;
  WEIR_RETURN_IF_ERROR(rows.Seek(merge.keys.from));
  while (rows.valid() && CompareBytes(rows.key(), merge.keys.to) < 0) {
    if (stop.stop_requested()) return Status(StatusCode::kCancelled, "the backend is closed");
    if (rows.source().placement.sequence <= merge.newest) {
      WEIR_RETURN_IF_ERROR(WriteRow(rows, merge, reader, writer));
    }
    WEIR_RETURN_IF_ERROR(rows.Next());
  }
  return writer.Finish(merge.keys);
}

std::vector<TableRef> ReplaceMerged(const TableSet& tables, const Merge& merge,
                                    const WrittenRun& output, const Floors& fired_since) {
  const KeyRange all = KeyRange::Of({0, kMaxKeyGroups});
  std::vector<TableRef> refs;
  for (const TableRef& ref : tables.refs()) {
    if (merge.Takes(ref)) {
      refs.push_back(ref.Within({all.from, merge.keys.from}));
      refs.push_back(Hiding(ref.Within(merge.keys), merge, /*those_of_the_merge=*/true));
      refs.push_back(ref.Within({merge.keys.to, all.to}));
    } else {
      refs.push_back(ref);
    }
  }
  for (const std::shared_ptr<const Table>& table : output.tables) {
    const TableRef whole = {table,
                            {.visible = merge.keys.groups(),
                             .sequence = merge.newest,
                             .floors = merge.family == Family::kTimers ? fired_since : Floors()}};
    refs.push_back(whole.Within(merge.keys));
  }
  return refs;
}

}  // namespace weir
