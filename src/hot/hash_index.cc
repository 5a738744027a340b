#include "hot/hash_index.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/check.h"

namespace weir {
namespace {

constexpr std::size_t kMinBuckets = 16;
constexpr std::uint64_t kStuck = 255;

constexpr std::size_t kHugePageBytes = 2 << 20;

// Look-ups jump all over a large index, so with small pages each would also miss the TLB.
HashIndex::Bucket* NewBuckets(std::size_t count) {
  const std::size_t bytes = count * sizeof(HashIndex::Bucket);
  const bool huge = bytes >= kHugePageBytes;
  void* memory = std::aligned_alloc(huge ? kHugePageBytes : alignof(HashIndex::Bucket), bytes);
  WEIR_CHECK(memory != nullptr);
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<HashIndex::Bucket*>(std::memset(memory, 0, bytes));
}

}  // namespace

HashIndex::HashIndex() : buckets_(NewBuckets(kMinBuckets)), mask_(kMinBuckets - 1) {}

HashIndex::~HashIndex() { std::free(buckets_); }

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
  if (bucket_count() > kMinBuckets && 2 * size_ < bucket_count()) Rebuild(bucket_count() / 2);
}

void HashIndex::Rebuild(std::size_t count) {
  constexpr std::size_t kLookAhead = 4;
  const std::size_t old_count = bucket_count();
  Bucket* old = std::exchange(buckets_, NewBuckets(count));
  mask_ = count - 1;
  for (std::size_t number = 0; number < old_count; ++number) {
    for (const HotRow* entry : old[(number + kLookAhead) & (old_count - 1)].entries) {
      if (entry != nullptr) __builtin_prefetch(entry);
    }
    for (HotRow* entry : old[number].entries) {
      if (entry != nullptr) Place(entry);
    }
  }
  std::free(old);
}

}  // namespace weir
