#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/short_bytes.h"
#include "hot/hot_row.h"
#include "runtime/pages.h"

namespace weir {

// Finds entries by key, and does not own them. A look-up reads one cache line here and, almost
// always, only the entry that it is after.
class HashIndex {
 public:
  static constexpr int kSlots = 7;

  struct alignas(64) Bucket {
    // Byte i has 7 bits of the hash of entries[i] under a set top bit, or is 0 if the slot is free.
    // The top byte counts the entries that found this bucket full and went on; at 255 it sticks.
    std::uint64_t control;
    std::array<HotRow*, kSlots> entries;
  };

  HashIndex();
  HashIndex(const HashIndex&) = delete;
  HashIndex& operator=(const HashIndex&) = delete;

  HotRow* Find(std::string_view key, std::uint32_t hash) const {
    return FindIf(hash, [&](const HotRow* entry) {
      entry->Prefetch();  // Else the row's cache line is asked for only once the key's has come.
      return SameBytes(entry->key(), key);
    });
  }

  // Offers `matches` the entries that may have this hash.
  HotRow* FindIf(std::uint32_t hash, const auto& matches) const {
    HotRow** slot = FindSlot(hash, matches);
    return slot != nullptr ? *slot : nullptr;
  }

  // Ask for the bucket well before the entry, or that will wait for it.
  void PrefetchBucket(std::size_t hash) const { __builtin_prefetch(&bucket(hash)); }
  // False if there is none.
  bool PrefetchEntry(std::uint32_t hash) const {
    const HotRow* entry = FindIf(hash, [](const HotRow*) { return true; });
    if (entry != nullptr) entry->Prefetch();
    return entry != nullptr;
  }

  // REQUIRES: no entry has the same key.
  void Insert(HotRow* entry);
  // REQUIRES, for both: `entry` is in the index.
  void Replace(const HotRow* entry, HotRow* successor);
  void Erase(const HotRow* entry);

  // Gives memory back if the index has become mostly empty.
  void Shrink();

  std::size_t size() const { return size_; }
  std::size_t bucket_count() const { return mask_ + 1; }
  std::size_t bytes() const { return pages_.size(); }

  // Any number names a bucket. Free slots are null.
  const Bucket& bucket(std::size_t number) const { return buckets_[number & mask_]; }

 private:
  static constexpr std::uint64_t kLowBits = 0x0001010101010101;
  static constexpr std::uint64_t kTopBits = kLowBits << 7;
  static constexpr int kOverflowShift = 56;

  static std::uint64_t TagOf(std::uint32_t hash) { return hash >> 25 | 0x80; }
  // Odd, so that probing reaches every bucket.
  static std::size_t StepOf(std::uint32_t hash) { return 2 * TagOf(hash) + 1; }

  HotRow** FindSlot(std::uint32_t hash, const auto& matches) const {
    const std::uint64_t wanted = TagOf(hash) * kLowBits;
    std::size_t number = hash;
    for (std::size_t tries = 0; tries <= mask_; ++tries, number += StepOf(hash)) {
      Bucket& here = buckets_[number & mask_];
      const std::uint64_t difference = here.control ^ wanted;
      for (std::uint64_t hits = (difference - kLowBits) & ~difference & kTopBits; hits != 0;
           hits &= hits - 1) {
        HotRow*& slot = here.entries[std::countr_zero(hits) / 8];
        if (matches(slot)) [[likely]] {
          return &slot;
        }
      }
      if (here.control >> kOverflowShift == 0) break;
    }
    return nullptr;
  }

  void Place(HotRow* entry);
  void Rebuild(std::size_t count);

  Pages pages_;
  Bucket* buckets_ = nullptr;
  std::size_t mask_ = 0;
  std::size_t size_ = 0;
};

}  // namespace weir
