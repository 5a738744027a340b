#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "hot/storage.h"
#include "state/write_queue.h"
#include "timers/recent_timers.h"
#include "timers/timer_log.h"

namespace weir {

struct QueuedTimer {
  TimerChange::Kind kind = TimerChange::Kind::kRegister;
  TimerRef timer;
};

using TimerWrites = WriteQueue<QueuedTimer>;

// An instance's timer queues: their logs, and the reading that the logs ask for.
class TimerStorage final : public Storage::Annex {
 public:
  // The storage need not be made yet.
  explicit TimerStorage(Storage& storage) : storage_(storage), writes_(storage) {}

  // Callers read the log and remove its first timer directly, and else use the calls below.
  TimerLog& LogOf(StateId queue);
  void Change(TimerLog& log, TimerChange::Kind kind, const TimerRef& timer);
  void Clear(StateId queue);
  // Answers the reminder that the log has just given.
  Status Read(TimerLog& log, TimerChange reminder);

  // Apart from those of rows, so that reading the one kind does not cut short the other's batches.
  TimerWrites& writes() { return writes_; }
  // To prefetch from.
  const RecentTimers& recent() const { return recent_; }

 private:
  Status ReadGroups(TimerLog& log, KeyGroupRange groups, std::string_view from,
                    std::size_t max_bytes, bool is_remote);
  Status StartRemoteReads(const TableSet& tables, StateId queue, KeyGroupRange groups,
                          std::string_view from, std::size_t max_bytes);

  Usage usage() const override;
  void SetScale(std::size_t bytes) override;
  void Freeze(Generation& generation) override;
  void MarkDrained(std::uint32_t generation) override;
  void Evict() override;
  void Close() override;

  Storage& storage_;
  std::size_t scale_ = 0;
  std::map<StateId, TimerLog> logs_;
  // While files are remote: the order keys of reminders whose blocks have not been sent for.
  std::map<StateId, std::map<KeyGroup, std::string>> unannounced_;
  RecentTimers recent_;
  TimerWrites writes_;
};

}  // namespace weir
