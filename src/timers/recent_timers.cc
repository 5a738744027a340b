#include "timers/recent_timers.h"

#include <algorithm>
#include <bit>

#include "base/short_bytes.h"

namespace weir {
namespace {

constexpr std::size_t kMaxSlots = 1 << 16;
constexpr std::size_t kRecordBytesPerSlot = 60;
constexpr std::size_t kWordBytes = 8;

struct Header {
  static Header Of(const TimerRef& timer) {
    return {timer.queue, timer.time, timer.group,
            static_cast<std::uint32_t>(timer.sized_key.size() + timer.name_space.size())};
  }
  friend bool operator==(const Header&, const Header&) = default;

  StateId queue;
  std::int64_t time;
  KeyGroup group;
  std::uint32_t size;
};

std::uint32_t TagOf(const TimerRef& timer) { return timer.hash >> 20; }

}  // namespace

void RecentTimers::SetRoom(std::size_t bytes) {
  const std::size_t slots = bytes / (sizeof(Slot) + kRecordBytesPerSlot);
  wanted_slots_ = std::bit_floor(std::clamp<std::size_t>(slots, 1, kMaxSlots));
  if (slots_.size() > 2 * wanted_slots_ || 2 * slots_.size() < wanted_slots_) Clear();
}

void RecentTimers::Clear() {
  slots_ = std::vector<Slot>();
  records_ = std::vector<char>();
}

bool RecentTimers::IsRepeat(const TimerRef& timer) {
  if (slots_.empty()) [[unlikely]] {
    slots_.resize(wanted_slots_);
  }
  Slot& slot = SlotOf(timer);
  if (slot.tag != TagOf(timer)) {
    slot = {.tag = TagOf(timer) & 0xFFF};
    return false;
  }
  if (slot.record != 0 && Matches(slot, timer)) return true;
  Record(timer);
  return false;
}

void RecentTimers::Forget(const TimerRef& timer) {
  if (!slots_.empty() && SlotOf(timer).tag == TagOf(timer)) SlotOf(timer) = {};
}

void RecentTimers::PrefetchRecord(const TimerRef& timer) const {
  if (records_.empty()) return;
  const Slot& slot = slots_[PlaceOf(timer)];
  if (slot.record == 0 || slot.tag != TagOf(timer)) return;
  const char* record = &records_[(slot.record - 1) * kWordBytes];
  __builtin_prefetch(record);
  __builtin_prefetch(record + sizeof(Header) + timer.sized_key.size() + timer.name_space.size());
}

bool RecentTimers::Matches(const Slot& slot, const TimerRef& timer) const {
  const char* record = &records_[(slot.record - 1) * kWordBytes];
  const char* key = record + sizeof(Header);
  return LoadWord<Header>(record) == Header::Of(timer) &&
         SameBytes({key, timer.sized_key.size()}, timer.sized_key) &&
         SameBytes({key + timer.sized_key.size(), timer.name_space.size()}, timer.name_space);
}

void RecentTimers::Record(const TimerRef& timer) {
  const Header header = Header::Of(timer);
  const std::size_t size = (sizeof header + header.size + kWordBytes - 1) / kWordBytes * kWordBytes;
  const std::size_t capacity = slots_.size() * kRecordBytesPerSlot;
  if (size > capacity) return;
  if (records_.size() + size > capacity) {
    std::ranges::fill(slots_, Slot());
    records_.clear();
  }
  records_.reserve(capacity);
  const std::size_t offset = records_.size();
  records_.resize(offset + size);
  char* const key = &records_[offset + sizeof header];
  std::memcpy(&records_[offset], &header, sizeof header);
  MoveBytes(timer.sized_key, key);
  MoveBytes(timer.name_space, key + timer.sized_key.size());
  SlotOf(timer) = {.tag = TagOf(timer) & 0xFFF,
                   .record = static_cast<std::uint32_t>(offset / kWordBytes + 1) & 0xFFFFF};
}

}  // namespace weir
