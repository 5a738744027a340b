#pragma once

#include <optional>
#include <string>

#include "state/keyed_state.h"
#include "timers/foresight.h"
#include "timers/timer_storage.h"
#include "weir/timers.h"

namespace weir {

// What a TimerQueue stands for: the log of one queue, tied to the current key.
class Timers final : public KeyedState, private TimerWrites::Target {
 public:
  Timers(StateContext& context, TimerStorage& queues, StateDescriptor descriptor)
      : KeyedState(context, std::move(descriptor), /*has_filter_times=*/false),
        queues_(queues),
        log_(queues.LogOf(id_)),
        foresight_(context, log_) {}

 private:
  friend class TimerQueue;

  Status Change(TimerChange::Kind kind, std::int64_t time);
  TimerRef TimerOf(const Locator& locator, std::int64_t time) const;
  void Prefetch(const TimerWrites::Write& write) const override;
  Status Apply(TimerWrites::Write& write) override;
  // These two find only a timer that is not later than `latest`.
  Status First(std::int64_t latest, std::optional<Timer>& timer);
  Result<std::optional<Timer>> Pop(std::int64_t latest);
  Result<std::optional<Timer>> Peek();

  TimerStorage& queues_;
  TimerLog& log_;
  std::string peeked_;
  Foresight foresight_;
};

}  // namespace weir
