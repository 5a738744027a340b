#pragma once

#include <optional>
#include <vector>

#include "state/keyed_state.h"
#include "timers/earliest_group.h"
#include "weir/timers.h"

namespace weir {

// What a TimerQueue stands for. Each group's timers are an ordered collection in the store, which
// keeps the near ones in memory; this class merges the groups.
class Timers final : public KeyedState {
 public:
  Timers(StateContext& context, StateDescriptor descriptor);

  // Removes all timers, and leaves the current key as it is.
  Status Clear();

 private:
  friend class TimerQueue;

  // The first timer of all groups, if it is not later than `latest`.
  Result<Entry*> First(std::int64_t latest);
  Collection& CollectionOf(std::uint32_t index);
  Result<Timer> Describe(const Entry& timer);
  Result<std::optional<Timer>> Pop(std::int64_t latest);

  // No group has a timer before its time here. It is made exact only when it matters.
  EarliestGroup bounds_;
  std::vector<Collection*> collections_;
};

}  // namespace weir
