#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include "weir/backend.h"
#include "weir/timers.h"
#include "weir/windows.h"
#include "windows/window_time.h"

namespace weir {

using detail::RawWindows;

// Whether sliding windows share their accumulators, one for each slide.
bool UsesPanes(const WindowOptions& options, RawWindows::Role role);

// Whether the state belongs to either phase of a two-phase aggregation.
bool BelongsToPhases(const StateDescriptor& state);

// What all kinds of windows have: accumulators or buffers by window, timers, and a sink.
class WindowStore {
 public:
  static Result<WindowStore> Declare(Backend& backend, const WindowOptions& options,
                                     RawWindows::Contents contents);

  // Another state of these windows, with a window as its namespace.
  StateDescriptor Describe(std::string_view name, Schema value_schema) const;

  Backend& backend() const { return *backend_; }
  const WindowOptions& options() const { return options_; }
  const RawWindows::Contents& contents() const { return contents_; }
  const TimerQueue& timers() const { return timers_; }

  // INT64_MIN stands for no watermark at all, so that even the first instant has its windows.
  bool Reached(std::int64_t time) const {
    const std::int64_t watermark = backend_->clock(TimeDomain::kEventTime);
    return time <= watermark && watermark != INT64_MIN;
  }
  std::int64_t ClosingTime(std::int64_t due) const {
    return Clamp(WideTime{due} + options_.allowed_lateness);
  }

  // Runs a change of several steps. An exception, also the application's, leaves it half done, and
  // so stops the backend.
  template <typename Body>
  auto AsOneChange(const Body& body) const -> decltype(body()) {
    try {
      return body();
    } catch (const std::bad_alloc&) {
      backend_->Fail(Status::OutOfMemory());
      return Status::OutOfMemory();
    } catch (...) {
      backend_->Fail({StatusCode::kCancelled, "a function of windows threw an exception"});
      throw;
    }
  }

  // Calls `on_timer` in the scope of each timer that the watermark has reached.
  Result<std::size_t> Fire(FunctionRef<Status(std::int64_t time, Window window)> on_timer,
                           std::size_t limit) const;

  // Makes the window the current namespace, on which the next five act.
  Status Enter(Window window) const;

  // Returns false if the window is known to have had events before.
  Result<bool> Add(RawWindows::Event event) const;
  Result<bool> IsEmpty() const;
  Status Absorb(Window other) const;

  // Gives the contents to the sink as those of `shown`, and stays in the namespace.
  Status Emit(Window shown);
  Status Clear() const;

  // Both at once. For an accumulator the sink comes last, so it may set the key.
  Status EmitAndClear(Window shown);

  // Calls the sink for the current key.
  Status Deliver(Window window, std::string_view result) const;

  // Merges the current namespace's value of `state`, if there is one, into `sum`.
  Result<bool> Collect(const RawValueState& state, bool sum_is_empty, std::string& sum) const;
  const RawValueState& accumulators() const { return *accumulators_; }

 private:
  WindowStore(Backend& backend, WindowOptions options, RawWindows::Contents contents,
              TimerQueue timers);
  Result<Window> CurrentWindow() const;

  Backend* backend_;
  WindowOptions options_;
  RawWindows::Contents contents_;
  TimerQueue timers_;
  std::optional<RawValueState> accumulators_;  // Either this,
  std::optional<RawListState> buffers_;        // or this.
  std::string result_;
};

// Folds the event into the current namespace's value. Returns whether there was none.
inline Result<bool> Accumulate(const RawValueState& state, RawWindows::Event event) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<std::string_view> stored, state.Get());
  WEIR_ASSIGN_OR_RETURN(const std::string_view updated, event(stored));
  WEIR_RETURN_IF_ERROR(state.Put(updated));
  return !stored;
}

}  // namespace weir
