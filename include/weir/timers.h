#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "weir/descriptor.h"
#include "weir/function_ref.h"
#include "weir/key_groups.h"
#include "weir/status.h"

namespace weir {

class Backend;
class Timers;

// Its views are valid until the next call on the backend or its handles.
struct Timer {
  std::int64_t time = 0;
  KeyGroup group = 0;
  std::string_view key;
  std::string_view name_space;
};

// A set of timers, in time order across all of the instance's key groups. It may be larger than
// memory. The order of timers with equal times is arbitrary, but the same on every run.
class TimerQueue {
 public:
  // Only the descriptor's owner, name, namespace schema and host data count.
  static Result<TimerQueue> Declare(Backend& backend, StateDescriptor descriptor,
                                    TimeDomain domain);

  // For the current key and namespace. Both succeed whether or not the timer exists.
  Status Register(std::int64_t time) const;
  Status Delete(std::int64_t time) const;

  // The timer that is due next, or nullopt if there is none.
  Result<std::optional<Timer>> Peek() const;

  // Removes that timer, due or not, and makes its key and namespace the current ones.
  Result<std::optional<Timer>> Pop() const;

  // Pops each timer whose time the domain's clock has reached, and calls `on_timer`, which may use
  // the backend and this queue. Returns how many it fired: if that is `limit`, more may be due. A
  // failure of `on_timer` ends the call, and that timer stays removed.
  Result<std::size_t> Fire(FunctionRef<Status(std::int64_t time)> on_timer,
                           std::size_t limit = SIZE_MAX) const;

 private:
  explicit TimerQueue(Timers* timers) : timers_(timers) {}
  Timers* timers_;
};

}  // namespace weir
