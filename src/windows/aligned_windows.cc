// Tumbling and sliding windows. Each has one timer: first for its result, then for its closing.
//
// Where sliding windows use panes, an event goes only into the pane of its slide, and a window's
// result is the sum of its panes. A new pane sets the timer of its first window, and each window
// sets that of the next if they share a pane. An event for which some windows have closed goes into
// the others one by one, as the closed ones may not have been fired yet.

#include <optional>
#include <string>
#include <utility>

#include "windows/window_kinds.h"

namespace weir {
namespace {

class AlignedWindows final : public RawWindows {
 public:
  explicit AlignedWindows(WindowStore store)
      : store_(std::move(store)),
        size_(store_.options().shape.size),
        slide_(store_.options().shape.kind == WindowShape::Kind::kSliding
                   ? store_.options().shape.slide
                   : size_) {}

  Status DeclareStates() {
    if (UsesPanes(store_.options(), store_.contents().role)) {
      StateDescriptor panes = store_.Describe("panes", store_.contents().schema);
      panes.kind = StateKind::kAggregating;
      panes.field_changes = store_.options().field_changes;
      WEIR_ASSIGN_OR_RETURN(panes_, RawValueState::Declare(store_.backend(), panes));
    }
    if (store_.options().allowed_lateness > 0) {
      WEIR_ASSIGN_OR_RETURN(
          fired_, ValueState<bool>::Declare(store_.backend(), store_.Describe("fired", {})));
    }
    return {};
  }

  Result<Arrival> Add(std::int64_t time, Event event) override {
    return store_.AsOneChange([&]() -> Result<Arrival> {
      const WideTime newest = AlignDown(time, slide_);
      if (IsPane(newest) && !store_.Reached(DueTime(newest, slide_))) {
        WEIR_RETURN_IF_ERROR(AddToPane(newest, event));
        return Arrival::kAccepted;
      }
      WideTime start = newest;
      for (; start + size_ > time && !HasClosed(DueTime(start, size_)); start -= slide_) {
        WEIR_RETURN_IF_ERROR(AddToWindow(start, event));
      }
      // An event in a gap between windows is late only if a window that ended with it would be.
      if (start != newest || !HasClosed(time)) return Arrival::kAccepted;
      ++late_events_;
      return Arrival::kLate;
    });
  }

  Result<std::size_t> Fire(std::size_t limit) override {
    return store_.Fire([&](std::int64_t time, Window window) { return OnTimer(time, window); },
                       limit);
  }

  std::uint64_t late_events() const override { return late_events_; }

 private:
  bool HasClosed(std::int64_t due) const { return store_.Reached(store_.ClosingTime(due)); }

  // Windows that are cut off share a due time, and so would not fire in order.
  bool IsPane(WideTime start) const {
    return panes_ && start - size_ >= INT64_MIN && start + size_ <= INT64_MAX;
  }

  Status SetTimer(WideTime start) {
    WEIR_RETURN_IF_ERROR(store_.Enter(WindowAt(start, size_)));
    return store_.timers().Register(DueTime(start, size_));
  }

  Status AddToPane(WideTime start, Event event) {
    WEIR_RETURN_IF_ERROR(store_.Enter(WindowAt(start, slide_)));
    WEIR_ASSIGN_OR_RETURN(const bool is_new, Accumulate(*panes_, event));
    return is_new ? SetTimer(start + slide_ - size_) : Status();
  }

  Status AddToWindow(WideTime start, Event event) {
    const Window window = WindowAt(start, size_);
    const std::int64_t due = DueTime(start, size_);
    WEIR_RETURN_IF_ERROR(store_.Enter(window));
    if (store_.Reached(due)) return AddAfterDue(window, due, event);
    WEIR_ASSIGN_OR_RETURN(const bool is_new, store_.Add(event));
    return is_new ? store_.timers().Register(due) : Status();
  }

  Status AddAfterDue(Window window, std::int64_t due, Event event) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<bool> fired, fired_->Get());
    if (!fired) {
      WEIR_ASSIGN_OR_RETURN(const bool empty, store_.IsEmpty());
      if (!empty) {  // Fire() has not come to it yet.
        WEIR_RETURN_IF_ERROR(store_.timers().Delete(due));
        WEIR_RETURN_IF_ERROR(store_.Emit(window));
      }
      WEIR_RETURN_IF_ERROR(AwaitClosing(due));
    }
    WEIR_RETURN_IF_ERROR(store_.Add(event).status());
    return store_.Emit(window);
  }

  Status AwaitClosing(std::int64_t due) {
    WEIR_RETURN_IF_ERROR(fired_->Put(true));
    return store_.timers().Register(store_.ClosingTime(due));
  }

  Status OnTimer(std::int64_t time, Window window) {
    if (panes_) return CloseWithPanes(window);
    const std::int64_t due = DueTime(StartOf(window, size_), size_);
    if (store_.ClosingTime(due) == due) return store_.EmitAndClear(window);
    if (time == due) {
      WEIR_RETURN_IF_ERROR(store_.Emit(window));
      return AwaitClosing(due);
    }
    WEIR_RETURN_IF_ERROR(fired_->Clear());
    return store_.Clear();
  }

  Status CloseWithPanes(Window window) {
    WEIR_ASSIGN_OR_RETURN(bool any, store_.Collect(store_.accumulators(), true, sum_));
    if (any) WEIR_RETURN_IF_ERROR(store_.Clear());

    const WideTime start = StartOf(window, size_);
    bool shares_a_pane = false;
    for (WideTime pane = start; pane < start + size_; pane += slide_) {
      if (!IsPane(pane)) continue;
      WEIR_RETURN_IF_ERROR(store_.Enter(WindowAt(pane, slide_)));
      WEIR_ASSIGN_OR_RETURN(const bool found, store_.Collect(*panes_, !any, sum_));
      if (!found) continue;
      any = true;
      shares_a_pane = pane != start;
      if (pane == start) WEIR_RETURN_IF_ERROR(panes_->Clear());
    }
    if (shares_a_pane) WEIR_RETURN_IF_ERROR(SetTimer(start + slide_));
    WEIR_RETURN_IF_ERROR(store_.Enter(window));
    return any ? store_.Deliver(window, sum_) : Status();
  }

  WindowStore store_;
  const std::int64_t size_;
  const std::int64_t slide_;
  std::optional<RawValueState> panes_;
  std::optional<ValueState<bool>> fired_;  // Marks windows that wait for their closing.
  std::string sum_;
  std::uint64_t late_events_ = 0;
};

}  // namespace

Result<std::unique_ptr<RawWindows>> DeclareAlignedWindows(WindowStore store) {
  auto windows = std::make_unique<AlignedWindows>(std::move(store));
  WEIR_RETURN_IF_ERROR(windows->DeclareStates());
  return windows;
}

}  // namespace weir
