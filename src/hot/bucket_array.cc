#include "hot/bucket_array.h"

#include <algorithm>

#include "base/check.h"

namespace weir {

BucketArray::BucketArray(std::size_t count)
    : pages_(count * sizeof(Bucket)), count_(pages_.size() / sizeof(Bucket)) {}

void BucketArray::Bucket::CountOverflow(int change) {
  constexpr std::uint64_t kStuck = 255;
  if (overflow() != kStuck) control += static_cast<std::uint64_t>(change) << kOverflowShift;
}

void BucketArray::Place(HotRow* row, std::uint32_t hash) {
  for (std::size_t number = HomeOf(hash);; number = Next(number)) {
    Bucket& here = buckets()[number];
    if (const std::uint64_t free = ~here.control & kTopBits; free != 0) {
      const int slot = std::countr_zero(free) / 8;
      here.control |= TagOf(hash) << (8 * slot);
      here.rows[slot] = row;
      return;
    }
    here.CountOverflow(1);
  }
}

void BucketArray::Erase(const HotRow* row, std::uint32_t hash) {
  for (std::size_t number = HomeOf(hash);; number = Next(number)) {
    Bucket& here = buckets()[number];
    for (int slot = 0; slot < kSlots; ++slot) {
      if (here.rows[slot] != row) continue;
      here.rows[slot] = nullptr;
      here.control &= ~(std::uint64_t{0xFF} << (8 * slot));
      return;
    }
    WEIR_CHECK(here.overflow() != 0);
    here.CountOverflow(-1);
  }
}

void BucketArray::ForEach(FunctionRef<void(HotRow&)> visit) const {
  for (std::size_t number = 0; number < count_; ++number) {
    for (HotRow* row : buckets()[number].rows) {
      if (row != nullptr) visit(*row);
    }
  }
}

void BucketArray::HandOver(std::size_t home, const StateNumbers& states, BucketArray& successor) {
  constexpr std::size_t kLookAhead = 6;
  for (const HotRow* row : buckets()[std::min(home + kLookAhead, count_ - 1)].rows) {
    __builtin_prefetch(row);
  }
  std::size_t number = home;
  do {
    for (HotRow* row : buckets()[number].rows) {
      if (row == nullptr) continue;
      const std::uint32_t hash = row->hash(states);
      if (HomeOf(hash) != home) continue;
      Erase(row, hash);
      successor.Place(row, hash);
    }
    if (buckets()[number].overflow() == 0) break;
    number = Next(number);
  } while (number != home);
  ReleaseBefore(home + 1);
}

// The successor's pages become resident in the same order, so the two take little more than one.
void BucketArray::ReleaseBefore(std::size_t end) {
  constexpr std::size_t kPerPage = kHugePageBytes / sizeof(Bucket);
  if (end % kPerPage != 0) return;
  const std::size_t begin = end - kPerPage;
  // Rows of the last buckets may have gone on to the first.
  if (buckets()[(begin + count_ - 1) % count_].overflow() != 0) return;
  pages_.Release(begin * sizeof(Bucket), kHugePageBytes);
  released_bytes_ += kHugePageBytes;
}

std::size_t BucketArray::BytesUpTo(double share) const {
  const auto reached = static_cast<std::size_t>(share * static_cast<double>(pages_.size()));
  return std::min(pages_.size(), (reached / kHugePageBytes + 1) * kHugePageBytes);
}

}  // namespace weir
