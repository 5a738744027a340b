#include "lsm/table_ref.h"

#include <algorithm>

namespace weir {

void RowBuffers::ReleaseIfLarge() {
  values.ReleaseIfLarge();
  weir::ReleaseIfLarge(scratch);
}

bool TableRef::StartsAfterScope(std::string_view scope) const {
  const auto is_after = [&](std::string_view key) { return key.substr(0, scope.size()) > scope; };
  return !scope.empty() && (GroupOf(scope) < placement.visible.begin ||
                            is_after(info().smallest_key) || is_after(placement.from));
}

KeyRange TableRef::keys() const {
  KeyRange range =
      KeyRange::Of(placement.visible).Intersect({info().smallest_key, info().largest_key + '\0'});
  range.from = std::max(range.from, placement.from);
  if (!placement.to.empty()) range.to = std::min(range.to, placement.to);
  return range;
}

TableRef TableRef::Within(const KeyRange& range) const {
  const KeyRange left = keys().Intersect(range);
  TableRef ref = *this;
  Placement& place = ref.placement;
  place.from.clear();
  place.to.clear();
  place.visible = left.empty() ? KeyGroupRange{} : info().Occupied(left.groups());
  if (place.visible.empty()) return ref;
  // Most bounds are those of groups or of the file, and need no mention.
  const KeyRange implied = ref.keys();
  if (left.from > implied.from) place.from = left.from;
  if (left.to < implied.to) place.to = left.to;
  return ref;
}

Result<std::string_view> TableRef::PresentIndirect(std::string_view key, std::string_view row,
                                                   RowBuffers& buffers, bool keep_pointer) const {
  WEIR_ASSIGN_OR_RETURN(const ValuePointer pointer, table->PointerIn(row));
  const ExpiryFloor floor =
      pointer.row.stamped() ? placement.expiry.Of(StateOf(key)) : ExpiryFloor();
  if (floor.cutoff.Expires(pointer.row)) return std::string_view();
  if (keep_pointer && floor.Restamp(pointer.row.stamp) == pointer.row.stamp &&
      floor.Restamp(pointer.earliest_stamp) == pointer.earliest_stamp) {
    return row;
  }
  WEIR_ASSIGN_OR_RETURN(row, table->ReadValue(pointer, buffers.values));
  return placement.expiry.Apply(key, row, buffers.scratch);
}

const TableRef* FileFor(Run run, std::string_view key) {
  const auto ref = std::ranges::partition_point(
      run, [&](const TableRef& other) { return other.EndsBefore(key); });
  return ref == run.end() || ref->StartsAfter(key) || ref->StatsOf(StateOf(key)) == nullptr
             ? nullptr
             : &*ref;
}

const TableRef* FileWithClears(Run run, std::string_view scope) {
  const TableRef* ref = FileFor(run, scope);
  return ref != nullptr && ref->StatsOf(StateOf(scope))->clears > 0 ? ref : nullptr;
}

Result<bool> Clears(Run run, const Probe& probe, TableCursor& cursor) {
  const TableRef* ref = FileWithClears(run, probe.scope);
  if (ref == nullptr) return false;
  WEIR_ASSIGN_OR_RETURN(const bool may_hold, ref->MayHold(probe.hashes.clear()));
  if (!may_hold) return false;
  cursor.Open(*ref->table);
  WEIR_RETURN_IF_ERROR(cursor.Seek(probe.scope));
  return cursor.key() == probe.scope;
}

}  // namespace weir
