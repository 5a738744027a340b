#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "state/keyed_state.h"
#include "state/prefetch.h"
#include "timers/timer_log.h"
#include "weir/timers.h"

namespace weir {

// The timers of a queue tend to read the same states, each under its own key. This watches which
// reads go to the files after a timer is popped, and starts the same for the timers that come next.
// It rests while no read goes there, or the page cache answers. A wrong guess costs only time.
class Foresight final : private Storage::Watcher {
 public:
  Foresight(StateContext& context, const TimerLog& log)
      : context_(context), storage_(context.storage), log_(log) {}

  // The timer is still the log's first. A failure stops the storage.
  Status BeforePop(const Timer& timer) {
    if (++pops_ >= alert_until_ && storage_.disk_reads() == disk_reads_) [[likely]] {
      return {};
    }
    return pops_ < resting_until_ ? Status() : Attend(timer);
  }

 private:
  // A read that has followed timers.
  struct Habit {
    StateId state = 0;
    StateRead::Kind kind = StateRead::Kind::kValue;
    std::optional<std::string> name_space;  // Without one, it is the timer's.
    std::string map_key;
    bool with_side_row = false;
    // Another namespace may be one key's own, as that of a session is, until it is seen again.
    bool is_trusted = false;
    std::uint64_t last_lesson = 0;
  };

  Status Attend(const Timer& timer);
  Status LookAhead();
  bool Missed(std::string_view stored_key, Read read) override;
  void Learn(Habit seen);

  StateContext& context_;
  Storage& storage_;
  const TimerLog& log_;

  // The next five are counts of pops.
  std::uint64_t pops_ = 0;
  std::uint64_t alert_until_ = 0;
  std::uint64_t resting_until_ = 0;
  std::uint64_t next_look_ = 0;
  std::uint64_t started_until_ = 0;  // The reads of the timers before this one are on their way.
  std::uint64_t disk_reads_ = 0;     // The storage's, when it last attended.
  DiskGauge gauge_;

  // Of the timer that is watched.
  std::string key_;
  std::string name_space_;
  bool has_missed_ = false;

  std::uint64_t lessons_ = 0;  // Watched timers that missed.
  std::vector<Habit> habits_;
};

}  // namespace weir
