#include "lsm/row_cursor.h"

#include <algorithm>

#include "table/scope_filter.h"

namespace weir {

// Walks the visible rows of one run, with at most one file open.
class RowCursor::RunCursor {
 public:
  RunCursor(Run run, const RowSelection& selection) : rest_(run), selection_(selection) {}

  bool valid() const { return !rest_.empty(); }
  std::string_view key() const { return rows_->key(); }
  std::string_view row() const { return row_; }
  const TableRef& ref() const { return rest_.front(); }

  Status Seek(std::string_view target) {
    if (rows_ && key() >= target) return {};
    while (valid() && ref().EndsBefore(target)) LeaveFile();
    return Enter(target);
  }

  Status Next() {
    WEIR_RETURN_IF_ERROR(rows_->Next());
    WEIR_RETURN_IF_ERROR(SkipFired());
    if (AtVisibleRow()) [[likely]] {
      return Land();
    }
    LeaveFile();
    return Enter(selection_.scope.empty() ? StatePrefix(0) : std::string(selection_.scope));
  }

 private:
  // Finds the first visible row from `target` on, in this file or a later one.
  Status Enter(std::string_view target) {
    for (; valid() && !StartsAfterScope(); LeaveFile()) {
      WEIR_ASSIGN_OR_RETURN(const bool may_hold, MayHoldSelection());
      if (!may_hold) continue;
      if (!rows_) rows_.emplace(*ref().table);
      WEIR_RETURN_IF_ERROR(SeekInFile(target));
      if (AtVisibleRow()) return Land();
    }
    rest_ = {};
    return {};
  }

  Status Land() {
    row_ = ref().placement.expiry.Apply(key(), rows_->row(), scratch_);
    return {};
  }

  Status SeekInFile(std::string_view target) {
    const Placement& placement = ref().placement;
    if (GroupOf(target) < placement.visible.begin) {
      WEIR_RETURN_IF_ERROR(rows_->Seek(StatePrefix(placement.visible.begin)));
    } else {
      WEIR_RETURN_IF_ERROR(rows_->Seek(target));
    }
    return SkipFired();
  }

  Status SkipFired() {
    const Floors& floors = ref().placement.floors;
    if (floors.timers().empty()) return {};
    while (AtVisibleRow() && floors.Covers(key())) {
      const std::string first_live = floors.FirstAbove(key());
      // Only a malformed key is not below it, and seeking would then never end.
      WEIR_RETURN_IF_ERROR(key() < first_live ? rows_->Seek(first_live) : rows_->Next());
    }
    return {};
  }

  bool AtVisibleRow() const {
    return rows_->valid() && GroupOf(key()) < ref().placement.visible.end &&
           key().starts_with(selection_.scope);
  }

  bool StartsAfterScope() const {
    const std::string_view scope = selection_.scope;
    if (scope.empty()) return false;
    return GroupOf(scope) < ref().placement.visible.begin ||
           std::string_view(ref().info().smallest_key).substr(0, scope.size()) > scope;
  }

  Result<bool> MayHoldSelection() const {
    if (selection_.state && ref().info().StatsOf(*selection_.state) == nullptr) return false;
    if (selection_.scope.empty()) return true;
    if (ref().info().family == Family::kRows) {
      return ref().table->MayHoldScope(scope_filter::HashOf(selection_.scope));
    }
    const KeyGroup group = GroupOf(selection_.scope);
    return ref().info().RawBytesIn({group, group + 1}) > 0;
  }

  void LeaveFile() {
    rows_.reset();
    rest_ = rest_.subspan(1);
  }

  Run rest_;
  const RowSelection& selection_;
  std::optional<TableCursor> rows_;
  std::string_view row_;
  std::string scratch_;
};

namespace {

// Cursors lie in one array, newest first.
template <typename Cursor>
bool Precedes(const Cursor* a, const Cursor* b) {
  const int order = a->key().compare(b->key());
  return order != 0 ? order < 0 : a < b;
}

}  // namespace

RowCursor::RowCursor(std::span<const Run> runs, RowSelection selection) : selection_(selection) {
  runs_.reserve(runs.size());
  for (const Run run : runs) runs_.emplace_back(run, selection_);
}

RowCursor::~RowCursor() = default;

std::string_view RowCursor::key() const { return heap_.front()->key(); }
std::string_view RowCursor::row() const { return heap_.front()->row(); }
const TableRef& RowCursor::source() const { return heap_.front()->ref(); }

Status RowCursor::Seek(std::string_view key) {
  WEIR_RETURN_IF_ERROR(SeekAll(key));
  return SkipOtherStates();
}

Status RowCursor::Next() {
  // Older versions of the key sit right below the top.
  for (std::size_t child = 1; child <= 2; ++child) {
    while (child < heap_.size() && heap_[child]->key() == key()) {
      ++rows_skipped_;
      WEIR_RETURN_IF_ERROR(Advance(child));
      child = 1;
    }
  }
  WEIR_RETURN_IF_ERROR(Advance(0));
  return SkipOtherStates();
}

Status RowCursor::SeekAll(std::string_view key) {
  heap_.clear();
  for (RunCursor& run : runs_) {
    if (status_.ok()) status_ = run.Seek(key);
  }
  WEIR_RETURN_IF_ERROR(status_);
  for (RunCursor& run : runs_) {
    if (run.valid()) heap_.push_back(&run);
  }
  std::ranges::sort(heap_, Precedes<RunCursor>);
  return {};
}

Status RowCursor::SkipOtherStates() {
  while (selection_.state && valid() && StateOf(key()) != *selection_.state) {
    const KeyGroup group = GroupOf(key()) + (StateOf(key()) > *selection_.state ? 1 : 0);
    WEIR_RETURN_IF_ERROR(SeekAll(StatePrefix(group, *selection_.state)));
  }
  return {};
}

// REQUIRES: position is the top or one of its children.
Status RowCursor::Advance(std::size_t position) {
  if (Status status = heap_[position]->Next(); !status.ok()) {
    heap_.clear();
    return status_ = status;
  }
  if (!heap_[position]->valid()) {
    heap_[position] = heap_.back();
    heap_.pop_back();
  }
  SiftDown(position);
  return {};
}

void RowCursor::SiftDown(std::size_t position) {
  for (std::size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && Precedes(heap_[child + 1], heap_[child])) ++child;
    if (!Precedes(heap_[child], heap_[position])) return;
    std::swap(heap_[position], heap_[child]);
    position = child;
  }
}

}  // namespace weir
