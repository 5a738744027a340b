#include "lsm/table_set.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "table/row.h"
#include "table/scope_filter.h"

namespace weir {
namespace {

bool AllFired(const TableRef& ref) {
  if (ref.info().family != Family::kTimers) return false;
  return std::ranges::all_of(ref.info().states, [&](const StateStats& queue) {
    const std::optional<std::string_view> floor = ref.placement.floors.Of(queue.state);
    return floor && !queue.times.empty() && queue.times.back() < TimeOf(*floor);
  });
}

bool InSameRun(const TableRef& a, const TableRef& b) {
  return a.info().family == b.info().family && a.placement.sequence == b.placement.sequence;
}

std::string LowestKey(const TableRef& ref) {
  return std::max(ref.info().smallest_key, StatePrefix(ref.placement.visible.begin));
}

}  // namespace

TableSet::TableSet(std::vector<TableRef> refs) : refs_(std::move(refs)) {
  for (TableRef& ref : refs_) ref.placement.visible = ref.info().Occupied(ref.placement.visible);
  std::erase_if(refs_,
                [](const TableRef& ref) { return ref.placement.visible.empty() || AllFired(ref); });
  std::ranges::sort(refs_, {}, [](const TableRef& ref) {
    return std::tuple(ref.info().family, ~ref.placement.sequence, ref.placement.visible.begin,
                      std::string_view(ref.info().smallest_key));
  });
  for (auto first = refs_.begin(); first != refs_.end();) {
    const auto end = std::find_if_not(first, refs_.end(),
                                      [&](const TableRef& ref) { return InSameRun(*first, ref); });
    runs_[static_cast<int>(first->info().family)].emplace_back(first, end);
    first = end;
  }
}

std::vector<const Table*> TableSet::files() const {
  std::vector<const Table*> files;
  std::set<const Table*> seen;
  for (const TableRef& ref : refs_) {
    if (seen.insert(ref.table.get()).second) files.push_back(ref.table.get());
  }
  return files;
}

bool TableSet::RunsAreDisjoint() const {
  return std::ranges::adjacent_find(refs_, [](const TableRef& ref, const TableRef& next) {
           return InSameRun(ref, next) && !ref.EndsBefore(LowestKey(next));
         }) == refs_.end();
}

void LookUpBuffers::ReleaseIfLarge() {
  cursor.ReleaseIfLarge();
  weir::ReleaseIfLarge(scratch);
}

Status TableSet::Get(std::string_view key, std::string& row) const {
  LookUpBuffers buffers;
  WEIR_ASSIGN_OR_RETURN(row, Get(key, buffers));
  return {};
}

Result<std::string_view> TableSet::Get(std::string_view key, LookUpBuffers& buffers) const {
  const std::uint64_t hash = scope_filter::HashOf(key);
  absl::InlinedVector<const TableRef*, 16> candidates;
  for (const Run run : runs(Family::kRows)) {
    const auto ref =
        std::ranges::partition_point(run, [&](const TableRef& r) { return r.EndsBefore(key); });
    if (ref == run.end() || ref->StartsAfter(key)) continue;
    if (ref->info().StatsOf(StateOf(key)) == nullptr) continue;
    candidates.push_back(&*ref);
    ref->table->PrefetchScope(hash);
  }
  for (const TableRef* ref : candidates) {
    WEIR_ASSIGN_OR_RETURN(const bool may_hold, ref->table->MayHoldScope(hash));
    if (!may_hold) continue;
    TableCursor& rows = buffers.cursor;
    rows.Open(*ref->table);
    WEIR_RETURN_IF_ERROR(rows.Seek(key));
    if (rows.key() == key) return ref->placement.expiry.Apply(key, rows.row(), buffers.scratch);
  }
  return std::string_view();
}

}  // namespace weir
