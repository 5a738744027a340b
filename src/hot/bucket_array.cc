#include "hot/bucket_array.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "runtime/page_stock.h"

namespace weir {
namespace {

constexpr std::size_t kBucketsInASmallPage = 64;

}  // namespace

constinit std::array<BucketArray::Bucket, BucketArray::kPerChunk> BucketArray::empty_chunk = {};

BucketArray::BucketArray(std::size_t count, PageStock* stock)
    : count_((count + kBucketsInASmallPage - 1) / kBucketsInASmallPage * kBucketsInASmallPage),
      chunks_((count_ + kPerChunk - 1) / kPerChunk, empty_chunk.data()),
      pages_(chunks_.size()),
      stock_(stock) {}

BucketArray::Bucket& BucketArray::ToWrite(std::size_t number) {
  const std::size_t chunk = number / kPerChunk;
  if (chunks_[chunk] == empty_chunk.data()) [[unlikely]] {
    pages_[chunk] =
        TakePages(stock_, std::min(kPerChunk, count_ - chunk * kPerChunk) * sizeof(Bucket));
    chunks_[chunk] = reinterpret_cast<Bucket*>(pages_[chunk].data());
    bytes_ += pages_[chunk].size();
  }
  return At(number);
}

void BucketArray::Bucket::CountOverflow(int change) {
  constexpr std::uint64_t kStuck = 255;
  if (overflow() != kStuck) control += static_cast<std::uint64_t>(change) << kOverflowShift;
}

void BucketArray::Bucket::Free(int slot) {
  rows[slot] = nullptr;
  control &= ~(std::uint64_t{0xFF} << (8 * slot));
}

void BucketArray::Place(HotRow* row, std::uint32_t hash) {
  for (std::size_t number = HomeOf(hash);; number = Next(number)) {
    Bucket& here = ToWrite(number);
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
    Bucket& here = At(number);
    for (int slot = 0; slot < kSlots; ++slot) {
      if (here.rows[slot] != row) continue;
      here.Free(slot);
      return;
    }
    WEIR_CHECK(here.overflow() != 0);
    here.CountOverflow(-1);
  }
}

void BucketArray::ForEach(FunctionRef<void(HotRow&)> visit) const {
  for (std::size_t number = 0; number < count_; ++number) {
    for (HotRow* row : At(number).rows) {
      if (row != nullptr) visit(*row);
    }
  }
}

void BucketArray::HandOver(std::size_t begin, std::size_t end, const StateNumbers& states,
                           BucketArray& successor) {
  constexpr std::size_t kLookAhead = 6;
  std::size_t number = begin;
  // Rows of these homes may have gone on past the end, and even around to the first buckets.
  for (std::size_t visited = 1; visited <= count_; ++visited, number = Next(number)) {
    PrefetchKeysIn(std::min(number + kLookAhead, count_ - 1));
    Bucket& here = At(number);
    for (std::uint64_t used = here.control & kTopBits; used != 0; used &= used - 1) {
      const int slot = std::countr_zero(used) / 8;
      HotRow* const row = here.rows[slot];
      const std::uint32_t hash = row->hash(states);
      const std::size_t home = HomeOf(hash);
      if (home >= end) continue;
      here.Free(slot);
      for (std::size_t full = home; full != number; full = Next(full)) At(full).CountOverflow(-1);
      successor.Place(row, hash);
    }
    if (begin + visited >= end && here.overflow() == 0) break;
  }
  ReleaseBefore(end);
}

void BucketArray::PrefetchKeysIn(std::size_t number) const {
  for (const HotRow* row : At(number).rows) {
    if (row != nullptr) row->PrefetchKey();
  }
}

// The successor takes its chunks in the same order, so the two need little more than one.
void BucketArray::ReleaseBefore(std::size_t end) {
  if (end % kPerChunk != 0) return;
  const std::size_t chunk = end / kPerChunk - 1;
  // Rows of the last buckets may have gone on to the first.
  if (At((chunk * kPerChunk + count_ - 1) % count_).overflow() != 0) return;
  chunks_[chunk] = empty_chunk.data();
  Pages pages = std::move(pages_[chunk]);
  bytes_ -= pages.size();
  if (stock_ != nullptr) stock_->Recycle(std::move(pages));
}

}  // namespace weir
