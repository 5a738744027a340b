#include "lsm/row_cursor.h"

#include <algorithm>

#include "base/short_bytes.h"
#include "lsm/read_plan.h"
#include "lsm/scan_trail.h"

namespace weir {

bool RowSelection::MayBeIn(const TableRef& ref) const {
  if (!state) return true;
  const StateStats* stats = ref.StatsOf(*state);
  if (stats == nullptr || ref.info().family == Family::kRows) return stats != nullptr;
  if (!stats->times.empty() && stats->times.back() < earliest_timer) return false;
  return scope.empty() || ref.info().RawBytesIn({GroupOf(scope), GroupOf(scope) + 1}) > 0;
}

// Walks the visible rows of one run, as they are stored, with at most one file open.
class RowCursor::RunCursor {
 public:
  RunCursor(Run run, const RowSelection& selection, ScanTrail* trail)
      : run_(run), rest_(run), selection_(selection), trail_(trail) {}

  Run run() const { return run_; }
  bool valid() const { return !rest_.empty(); }
  std::string_view key() const { return rows_->key(); }
  std::string_view row() const { return rows_->row(); }
  const TableRef& ref() const { return rest_.front(); }

  // Leaves the files before the target. Yields the one that Seek() would read first, or null.
  const TableRef* Approach(std::string_view target) {
    if (rows_ != nullptr && key() >= target) return nullptr;
    while (valid() && ref().EndsBefore(target)) LeaveFile();
    return valid() ? &ref() : nullptr;
  }

  Status Seek(std::string_view target) {
    return Approach(target) != nullptr ? Enter(target) : Status();
  }

  Status Next() {
    WEIR_RETURN_IF_ERROR(rows_->Next());
    WEIR_RETURN_IF_ERROR(SkipHidden());
    if (IsWithinBounds()) [[likely]] {
      return {};
    }
    LeaveFile();
    return Enter(selection_.scope.empty() ? StatePrefix(0) : std::string(selection_.scope));
  }

 private:
  // Finds the first visible row from `target` on, in this file or a later one.
  Status Enter(std::string_view target) {
    for (; valid() && !ref().StartsAfterScope(selection_.scope); LeaveFile()) {
      if (rows_ == nullptr) {
        WEIR_ASSIGN_OR_RETURN(const bool may_hold, MayHoldSelection());
        if (!may_hold) continue;
        const Table& table = *ref().table;
        if (trail_ == nullptr) own_rows_ = std::make_unique<TableCursor>(table);
        rows_ = trail_ != nullptr ? &trail_->CursorIn(run_, table) : own_rows_.get();
      }
      WEIR_RETURN_IF_ERROR(ref().StartsAfter(target) ? rows_->Seek(ref().keys().from)
                                                     : rows_->Seek(target));
      WEIR_RETURN_IF_ERROR(SkipHidden());
      if (IsWithinBounds()) return {};
    }
    rest_ = {};
    return {};
  }

  Status SkipHidden() {
    const Placement& placement = ref().placement;
    if (placement.floors.timers().empty() && placement.hidden.empty()) return {};
    while (IsWithinBounds()) {
      const bool hidden = placement.Hides(StateOf(key()));
      if (!hidden && (placement.floors.timers().empty() || !placement.floors.Covers(key()))) break;
      const std::string next = hidden ? StartOfNextState() : placement.floors.FirstAbove(key());
      // Only a malformed key is not below it, and seeking would then never end.
      WEIR_RETURN_IF_ERROR(key() < next ? rows_->Seek(next) : rows_->Next());
    }
    return {};
  }

  std::string StartOfNextState() const {
    const std::vector<StateStats>& states = ref().info().states;
    const auto is_shown = [&](const StateStats& stats) {
      return !ref().placement.Hides(stats.state);
    };
    const auto later = std::ranges::upper_bound(states, StateOf(key()), {}, &StateStats::state);
    const auto next = std::find_if(later, states.end(), is_shown);
    if (next != states.end()) return StatePrefix(GroupOf(key()), next->state);
    return StatePrefix(GroupOf(key()) + 1, std::ranges::find_if(states, is_shown)->state);
  }

  bool IsWithinBounds() const {
    const std::string_view scope = selection_.scope;
    return rows_->valid() && !ref().IsPastTheEnd(key()) &&
           (scope.empty() || SameBytes(key().substr(0, scope.size()), scope));
  }

  Result<bool> MayHoldSelection() const {
    if (!selection_.MayBeIn(ref())) return false;
    if (selection_.scope.empty() || ref().info().family == Family::kTimers) return true;
    return ref().MayHold(Hash64(selection_.scope));
  }

  void LeaveFile() {
    rows_ = nullptr;
    own_rows_.reset();
    rest_ = rest_.subspan(1);
  }

  Run run_;
  Run rest_;
  const RowSelection& selection_;
  ScanTrail* trail_;
  TableCursor* rows_ = nullptr;  // The trail's, or else its own.
  std::unique_ptr<TableCursor> own_rows_;
};

namespace {

// How far a scan looks ahead for values in a store.
constexpr std::size_t kValuesAhead = 128;
constexpr std::size_t kRowsAhead = 1024;
constexpr std::uint64_t kValueBytesAhead = 4 << 20;

// Cursors lie in one array, newest first.
template <typename Cursor>
bool Precedes(const Cursor* a, const Cursor* b) {
  const int order = CompareBytes(a->key(), b->key());
  return order != 0 ? order < 0 : a < b;
}

}  // namespace

RowCursor::RowCursor(std::span<const Run> runs, RowSelection selection, ScanTrail* trail)
    : selection_(selection), trail_(trail) {
  runs_.reserve(runs.size());
  for (const Run run : runs) runs_.emplace_back(run, selection_, trail);
}

RowCursor::~RowCursor() = default;

std::string_view RowCursor::key() const { return heap_.front()->key(); }
const TableRef& RowCursor::source() const { return heap_.front()->ref(); }

Status RowCursor::Seek(std::string_view key) {
  WEIR_RETURN_IF_ERROR(status_);
  WEIR_RETURN_IF_ERROR(StartRemoteSeeks(key));
  WEIR_RETURN_IF_ERROR(FindClearBefore(key));
  WEIR_RETURN_IF_ERROR(SeekAll(key));
  return Settle();
}

Status RowCursor::Next() {
  WEIR_RETURN_IF_ERROR(StepOver());
  return Settle();
}

// Else each run would wait for the store in turn. SeekAll() must follow.
Status RowCursor::StartRemoteSeeks(std::string_view key) {
  bool any_is_remote = false;
  for (RunCursor& run : runs_) {
    const TableRef* ref = run.Approach(key);
    any_is_remote |= ref != nullptr && ref->table->is_remote();
  }
  if (!any_is_remote) [[likely]] {
    return {};
  }
  ReadPlan plan;
  const Probe probe(key);
  const bool is_in_a_scope = !probe.scope.empty() && probe.scope.size() < key.size();
  for (RunCursor& run : runs_) {
    const bool of_rows = run.run().front().info().family == Family::kRows;
    if (of_rows && is_in_a_scope) plan.AddClear(run.run(), probe);
    const TableRef* ref = run.Approach(key);
    if (ref == nullptr || !ref->table->is_remote() || !selection_.MayBeIn(*ref) ||
        ref->StartsAfterScope(selection_.scope)) {
      continue;
    }
    if (of_rows && !selection_.scope.empty()) {
      plan.AddScan(*ref, probe);
    } else {
      plan.AddBlocks(*ref, std::max(std::string(key), ref->keys().from), 0, 1);
    }
  }
  Status status = plan.Start();
  return status.ok() ? status : Stop(std::move(status));
}

// If the current row's value is in a store, so are probably those that follow.
Status RowCursor::StartRemoteValues() {
  WEIR_ASSIGN_OR_RETURN(const ValuePointer current,
                        source().table->PointerIn(heap_.front()->row()));
  if (!source().table->value_files()[current.file]->remote_bytes()) return {};
  if (key() <= values_started_until_) return {};
  std::vector<Run> runs;
  runs.reserve(runs_.size());
  for (const RunCursor& run : runs_) runs.push_back(run.run());
  RowSelection pointers = selection_;
  pointers.as_stored = true;
  RowCursor ahead(runs, pointers);
  ReadHints hints;
  std::size_t values = 0;
  std::uint64_t bytes = 0;
  WEIR_RETURN_IF_ERROR(ahead.Seek(key()));
  for (std::size_t rows = 1; ahead.valid(); ++rows) {
    if (IsIndirect(ahead.row())) {
      const Table& table = *ahead.source().table;
      WEIR_ASSIGN_OR_RETURN(const ValuePointer pointer, table.PointerIn(ahead.row()));
      table.HintValue(pointer, hints);
      values_started_until_ = ahead.key();
      bytes += pointer.stored_size;
      ++values;
    }
    if (rows == kRowsAhead || values == kValuesAhead || bytes > kValueBytesAhead) break;
    WEIR_RETURN_IF_ERROR(ahead.Next());
  }
  return hints.Send();
}

// A seek into the middle of a scope passes its clear unseen.
Status RowCursor::FindClearBefore(std::string_view key) {
  const std::size_t scope_size = ScopeSize(key);
  if (scope_size == 0 || scope_size == key.size()) return {};
  if (runs_.empty() || runs_.front().run().front().info().family == Family::kTimers) return {};
  const Probe probe(key.substr(0, scope_size));
  TableCursor buffer;
  for (const RunCursor& run : runs_) {
    const Result<bool> clears = Clears(run.run(), probe, buffer);
    if (!clears.ok()) return Stop(clears.status());
    if (!*clears) continue;
    cleared_scope_ = probe.scope;
    cleared_below_ = SequenceOf(run.run());
    break;
  }
  return {};
}

Status RowCursor::SeekAll(std::string_view key) {
  runner_up_ = nullptr;
  heap_.clear();
  for (RunCursor& run : runs_) {
    if (Status status = run.Seek(key); !status.ok()) return Stop(std::move(status));
    if (run.valid()) heap_.push_back(&run);
  }
  std::ranges::sort(heap_, Precedes<RunCursor>);
  return {};
}

Status RowCursor::StepOver() {
  if (runner_up_ != nullptr) {
    RunCursor& top = *heap_.front();
    Status move = top.Next();
    if (move.ok() && top.valid() && CompareBytes(top.key(), runner_up_->key()) < 0) return {};
    return Reorder(0, std::move(move));
  }
  // Older versions of the key sit right below the top.
  for (std::size_t child = 1; child <= 2; ++child) {
    while (child < heap_.size() && SameBytes(heap_[child]->key(), key())) {
      ++rows_skipped_;
      WEIR_RETURN_IF_ERROR(Reorder(child, heap_[child]->Next()));
      child = 1;
    }
  }
  return Reorder(0, heap_.front()->Next());
}

// Moves on to the first row that is to be shown.
Status RowCursor::Settle() {
  while (valid()) {
    RunCursor& top = *heap_.front();
    if (selection_.state && StateOf(key()) != *selection_.state) {
      const KeyGroup group = GroupOf(key()) + (StateOf(key()) > *selection_.state ? 1 : 0);
      const std::string start = StatePrefix(group, *selection_.state);
      WEIR_RETURN_IF_ERROR(StartRemoteSeeks(start));
      WEIR_RETURN_IF_ERROR(SeekAll(start));
      continue;
    }
    const Placement& placement = top.ref().placement;
    if (placement.sequence < cleared_below_ && key().starts_with(cleared_scope_) &&
        top.ref().info().family == Family::kRows) {
      // Only a malformed key is not below the end.
      const std::string end = EndOfScope(cleared_scope_);
      WEIR_RETURN_IF_ERROR(Reorder(0, key() < end ? top.Seek(end) : top.Next()));
      continue;
    }
    if (top.row().empty() && top.ref().info().family == Family::kRows && IsClear(key())) {
      cleared_scope_ = key();
      cleared_below_ = placement.sequence;
      if (!selection_.as_stored) {
        WEIR_RETURN_IF_ERROR(StepOver());
        continue;
      }
    }
    if (IsIndirect(top.row()) && !selection_.as_stored) {
      if (Status status = StartRemoteValues(); !status.ok()) return Stop(std::move(status));
    }
    RowBuffers& buffers = trail_ != nullptr ? trail_->buffers() : buffers_;
    Result<std::string_view> row =
        top.ref().Present(key(), top.row(), buffers, selection_.as_stored);
    if (!row.ok()) return Stop(std::move(row).status());
    row_ = *row;
    break;
  }
  return {};
}

// Call it after a cursor has moved. REQUIRES: position is the top or one of its children.
Status RowCursor::Reorder(std::size_t position, Status move) {
  runner_up_ = nullptr;
  if (!move.ok()) return Stop(std::move(move));
  if (!heap_[position]->valid()) {
    heap_[position] = heap_.back();
    heap_.pop_back();
  }
  for (std::size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && Precedes(heap_[child + 1], heap_[child])) ++child;
    const int order = CompareBytes(heap_[child]->key(), heap_[position]->key());
    if (order > 0 && position == 0) runner_up_ = heap_[child];
    if (order > 0 || (order == 0 && heap_[position] < heap_[child])) break;
    std::swap(heap_[position], heap_[child]);
    position = child;
  }
  return {};
}

Status RowCursor::Stop(Status failure) {
  heap_.clear();
  return status_ = std::move(failure);
}

}  // namespace weir
