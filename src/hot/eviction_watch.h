#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/appetite.h"

namespace weir {

// Follows a sample of the evicted rows, to learn how soon they are needed again. That tells what
// more memory would gain.
class EvictionWatch {
 public:
  // A row is given up once `window` more bytes have been evicted: that much memory is out of reach.
  void Evicted(std::uint32_t hash, std::uint32_t size, std::size_t window) {
    if (slots_.empty()) slots_.resize(kSlots);
    evicted_bytes_ += size;
    Slot& slot = SlotOf(hash);
    if (slot.size != 0 && evicted_bytes_ - slot.evicted_at < window) return;
    watched_bytes_ += std::size_t{size} - slot.size;
    slot = {hash, size, evicted_bytes_};
  }

  void Needed(std::uint32_t hash) {
    if (slots_.empty()) return;
    Slot& slot = SlotOf(hash);
    if (slot.hash != hash || slot.size == 0) return;
    regretted_work_ += kWorkOfAnOperation + slot.size;
    watched_bytes_ -= std::exchange(slot.size, 0);
  }

  Activity Report(std::uint64_t work) {
    return {work, watched_bytes_, std::exchange(regretted_work_, 0)};
  }

 private:
  static constexpr std::size_t kSlots = 256;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t size = 0;  // Zero if it is free.
    std::uint64_t evicted_at = 0;
  };

  Slot& SlotOf(std::uint32_t hash) { return slots_[hash % kSlots]; }

  std::vector<Slot> slots_;
  std::uint64_t evicted_bytes_ = 0;
  std::size_t watched_bytes_ = 0;
  std::uint64_t regretted_work_ = 0;
};

}  // namespace weir
