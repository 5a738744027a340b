#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "timers/timer_heap.h"

namespace weir {

// Timers that are known to be registered. A window's timer is registered again with each of its
// events, and every repeat would have to be sorted and merged away in the log.
//
// A timer is copied here only when it is seen for the second time, so those that never repeat cost
// four bytes. It may forget any timer. It is not told of those that fire: do not ask about them.
class RecentTimers {
 public:
  // It takes at most twice this much, and nothing until it is used.
  void SetRoom(std::size_t bytes);

  // Notes the registration. True if it is certain to change nothing.
  bool IsRepeat(const TimerRef& timer);
  void Forget(const TimerRef& timer);
  void Clear();

  // Ask for the slot well before the record, or that will wait for it.
  void PrefetchSlot(const TimerRef& timer) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[PlaceOf(timer)]);
  }
  void PrefetchRecord(const TimerRef& timer) const;

  std::size_t bytes() const { return slots_.size() * sizeof(Slot) + records_.capacity(); }

 private:
  struct Slot {
    std::uint32_t tag : 12 = 0;
    std::uint32_t record : 20 = 0;  // One more than its offset, in words. Zero if there is none.
  };

  std::size_t PlaceOf(const TimerRef& timer) const { return timer.hash & (slots_.size() - 1); }
  Slot& SlotOf(const TimerRef& timer) { return slots_[PlaceOf(timer)]; }
  bool Matches(const Slot& slot, const TimerRef& timer) const;
  void Record(const TimerRef& timer);

  std::size_t wanted_slots_ = 1;
  std::vector<Slot> slots_;
  std::vector<char> records_;  // Each a Header, a key and a namespace. When full, it starts over.
};

}  // namespace weir
