#pragma once

#include <optional>

#include "state/keyed_state.h"
#include "weir/timers.h"

namespace weir {

// What a TimerQueue stands for: the storage's log of one queue, tied to the current key.
class Timers final : public KeyedState, private WriteQueue::Target {
 public:
  Timers(StateContext& context, StateDescriptor descriptor)
      : KeyedState(context, std::move(descriptor), /*has_filter_times=*/false),
        log_(storage_.TimersOf(id_)) {}

 private:
  friend class TimerQueue;

  Status Change(TimerChange::Kind kind, std::int64_t time);
  TimerRef TimerOf(const Locator& locator, std::int64_t time) const;
  void Prefetch(const WriteQueue::Write& write) const override;
  Status Apply(WriteQueue::Write& write) override;
  // These two find only a timer that is not later than `latest`.
  Result<std::optional<Timer>> Peek(std::int64_t latest);
  Result<std::optional<Timer>> Pop(std::int64_t latest);

  TimerLog& log_;
};

}  // namespace weir
