#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/table_info.h"
#include "timers/timer_heap.h"
#include "weir/function_ref.h"

namespace weir {

// One queue's changes of one generation, as far as they had not fired when it was frozen.
struct FrozenTimers {
  // In firing order, and only what has to reach the disk.
  void ForEach(FunctionRef<void(TimerChange)> visit) const;
  std::size_t bytes() const;

  StateId queue = 0;
  std::vector<TimerHeap::Head> heads;
  std::vector<std::shared_ptr<const BulkString>> stretches;  // What the heads point into.
  std::int64_t latest_older = INT64_MIN;
};

// The part of a timer queue that is in memory: all changes that are not drained, those that are as
// long as there is room, and the next few timers of each group on disk. For one thread.
class TimerLog {
 public:
  // `latest_stored` is the time of the queue's last timer on disk, if it has any.
  TimerLog(StateId queue, std::optional<std::int64_t> latest_stored);
  TimerLog(const TimerLog&) = delete;
  TimerLog& operator=(const TimerLog&) = delete;

  StateId queue() const { return queue_; }

  // Sizes its buffer for a backend with this much memory.
  void SetScale(std::size_t bytes);

  // The result is valid until the next call.
  TimerChange Add(TimerChange::Kind kind, const TimerRef& timer);

  // The first timer or reminder, if it is not later than `latest`. Valid until the next call.
  const TimerChange* First(std::int64_t latest);

  // Removes what First() gave. A reminder must be answered with AddStored() for its groups.
  void RemoveFirst();
  // No timer with a later time has been removed that way.
  std::int64_t latest_removed() const { return latest_removed_; }

  // Visits the order keys of up to so many of the first timers, as far as they are in memory.
  void Preview(std::size_t count, FunctionRef<void(std::string_view)> visit) const;

  // Takes a sorted stretch from disk, which ends with a reminder unless the group has no more.
  void AddStored(KeyGroup group, BulkString stretch);

  void Clear();

  // Ends the generation. Its cost is bounded by the number of stretches, not of timers.
  FrozenTimers Freeze(std::uint32_t generation, Floors& floors);
  void MarkDrained(std::uint32_t generation);
  // Lets go of all that is also on disk.
  void Evict();

  // Those of frozen and dirty stretches include the room that the drain needs to put them in key
  // order.
  std::size_t clean_bytes() const { return clean_bytes_; }
  std::size_t frozen_bytes() const { return kDrainFactor * frozen_bytes_; }
  std::size_t dirty_bytes() const { return kDrainFactor * (dirty_bytes_ + fresh_size_); }
  // What the queue needs to work at all.
  std::size_t overhead_bytes() const {
    return fresh_.size() + stored_bytes_ + heap_.heads().capacity() * sizeof(TimerHeap::Head);
  }

 private:
  static constexpr std::size_t kDrainFactor = 3;
  static constexpr std::uint64_t kStoredAge = 0;

  struct Stretch {
    std::shared_ptr<const BulkString> bytes;
    std::uint64_t age;
    std::int64_t latest_older;     // The latest time that was registered before its first change.
    std::uint32_t generation = 0;  // Zero while it is the active one.
    int merges = 0;
  };

  bool IsClean(const Stretch& stretch) const {
    return stretch.generation != 0 && stretch.generation <= drained_;
  }
  void RemindOfAllGroups(std::string_view from);
  void Seal();
  bool MergeNewest();
  void CountBytes();
  void AddStretch(BulkString bytes, Stretch stretch);
  void DropFinishedStretches();

  const StateId queue_;
  std::size_t max_fresh_bytes_;
  TimerHeap heap_;
  std::uint64_t next_age_ = kStoredAge + 1;
  std::int64_t latest_;  // Of all timers ever registered.
  std::int64_t latest_before_generation_;
  std::int64_t latest_removed_ = INT64_MIN;
  std::string last_removed_;  // The highest order key of this generation.

  // The newest changes, unsorted. In the heap, each is a stretch of its own.
  std::vector<char> fresh_;
  std::size_t fresh_size_ = 0;
  std::uint64_t fresh_age_ = next_age_;
  std::int64_t latest_before_fresh_;

  std::vector<Stretch> stretches_;  // Oldest first.
  std::map<KeyGroup, BulkString> stored_;
  BulkString start_reminder_;

  std::uint32_t drained_ = 0;
  std::size_t clean_bytes_ = 0;
  std::size_t frozen_bytes_ = 0;
  std::size_t dirty_bytes_ = 0;
  std::size_t stored_bytes_ = 0;
};

}  // namespace weir
