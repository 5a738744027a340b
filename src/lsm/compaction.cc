#include "lsm/compaction.h"

#include "lsm/row_cursor.h"

namespace weir {
namespace {

TableRef Within(TableRef ref, KeyGroupRange groups) {
  ref.placement.visible = ref.placement.visible.Intersect(groups);
  return ref;
}

}  // namespace

Result<std::vector<std::shared_ptr<const Table>>> WriteMerged(const TableSet& tables,
                                                              const Merge& merge,
                                                              const RowRules& rules,
                                                              const TableHome& home,
                                                              const std::stop_token& stop) {
  std::vector<TableRef> refs;
  for (const TableRef& ref : tables.refs()) {
    if (merge.Takes(ref)) refs.push_back(Within(ref, merge.groups));
  }
  const TableSet inputs(std::move(refs));

  RunWriter writer(
      home, rules, merge.family,
      merge.reaches_bottom ? RunWriter::Deletions::kDrop : RunWriter::Deletions::kKeep);
  RowCursor rows(inputs.runs(merge.family));
  WEIR_RETURN_IF_ERROR(rows.Seek(StatePrefix(merge.groups.begin)));
  while (rows.valid()) {
    if (stop.stop_requested()) return Status(StatusCode::kCancelled, "the backend is closed");
    WEIR_RETURN_IF_ERROR(writer.Add(rows.key(), rows.row()));
    WEIR_RETURN_IF_ERROR(rows.Next());
  }
  return writer.Finish();
}

std::vector<TableRef> ReplaceMerged(const TableSet& tables, const Merge& merge,
                                    const std::vector<std::shared_ptr<const Table>>& output,
                                    const Floors& fired_since) {
  std::vector<TableRef> refs;
  for (const TableRef& ref : tables.refs()) {
    if (merge.Takes(ref)) {
      refs.push_back(Within(ref, {0, merge.groups.begin}));
      refs.push_back(Within(ref, {merge.groups.end, kMaxKeyGroups}));
    } else {
      refs.push_back(ref);
    }
  }
  for (const std::shared_ptr<const Table>& table : output) {
    refs.push_back({table,
                    {.visible = merge.groups,
                     .sequence = merge.newest,
                     .floors = merge.family == Family::kTimers ? fired_since : Floors()}});
  }
  return refs;
}

}  // namespace weir
