#include "hot/hash_index.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace weir {
namespace {

constexpr std::size_t kMinBuckets = 64;  // One page.
constexpr std::uint64_t kStuck = 255;

}  // namespace

HashIndex::HashIndex()
    : pages_(kMinBuckets * sizeof(Bucket)),
      buckets_(reinterpret_cast<Bucket*>(pages_.data())),
      mask_(kMinBuckets - 1) {}

void HashIndex::Insert(HotRow* entry) {
  if (2 * ++size_ > 11 * bucket_count()) Rebuild(2 * bucket_count());  // At 5.5 of 7 slots.
  Place(entry);
}

void HashIndex::Place(HotRow* entry) {
  for (std::size_t number = entry->hash;; number += StepOf(entry->hash)) {
    Bucket& here = buckets_[number & mask_];
    if (const std::uint64_t free = ~here.control & kTopBits; free != 0) {
      const int slot = std::countr_zero(free) / 8;
      here.control |= TagOf(entry->hash) << (8 * slot);
      here.entries[slot] = entry;
      return;
    }
    if (here.control >> kOverflowShift != kStuck)
      here.control += std::uint64_t{1} << kOverflowShift;
  }
}

void HashIndex::Replace(const HotRow* entry, HotRow* successor) {
  HotRow** slot = FindSlot(entry->hash, [&](const HotRow* other) { return other == entry; });
  WEIR_CHECK(slot != nullptr);
  *slot = successor;
}

void HashIndex::Erase(const HotRow* entry) {
  --size_;
  for (std::size_t number = entry->hash;; number += StepOf(entry->hash)) {
    Bucket& here = buckets_[number & mask_];
    for (int slot = 0; slot < kSlots; ++slot) {
      if (here.entries[slot] != entry) continue;
      here.entries[slot] = nullptr;
      here.control &= ~(std::uint64_t{0xFF} << (8 * slot));
      return;
    }
    const std::uint64_t overflow = here.control >> kOverflowShift;
    WEIR_CHECK(overflow != 0);
    if (overflow != kStuck) here.control -= std::uint64_t{1} << kOverflowShift;
  }
}

void HashIndex::Shrink() {
  if (bucket_count() > kMinBuckets && 2 * size_ < bucket_count()) {
    Rebuild(std::max(kMinBuckets, std::bit_ceil(size_ / 2)));
  }
}

void HashIndex::Rebuild(std::size_t count) {
  constexpr std::size_t kLookAhead = 4;
  const std::size_t old_count = bucket_count();
  Pages old_pages = std::exchange(pages_, Pages(count * sizeof(Bucket)));
  const Bucket* const old = std::exchange(buckets_, reinterpret_cast<Bucket*>(pages_.data()));
  mask_ = count - 1;
  for (std::size_t number = 0; number < old_count; ++number) {
    // The new pages become resident in about the same order, so the peak is little above them.
    if (number > 0 && number % (kHugePageBytes / sizeof(Bucket)) == 0) {
      old_pages.NarrowTo(
          {reinterpret_cast<const char*>(&old[number]), (old_count - number) * sizeof(Bucket)});
    }
    for (const HotRow* entry : old[std::min(number + kLookAhead, old_count - 1)].entries) {
      if (entry != nullptr) __builtin_prefetch(entry);
    }
    for (HotRow* entry : old[number].entries) {
      if (entry != nullptr) Place(entry);
    }
  }
}

}  // namespace weir
