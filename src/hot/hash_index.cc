#include "hot/hash_index.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace weir {
namespace {

constexpr std::size_t kMinBuckets = 64;      // One page.
constexpr std::size_t kBucketsInAStep = 32;  // Their rows take a few microseconds to move.

}  // namespace

HashIndex::HashIndex(const StateNumbers& states, PageStock* stock)
    : states_(states), stock_(stock), array_(kMinBuckets, stock) {}

// At 5.5 of 7 slots.
bool HashIndex::IsFull() const { return 2 * size_ > 11 * array_.count(); }

void HashIndex::Insert(HotRow* entry, std::uint32_t hash) {
  if (moved_homes_ > 0 || IsFull()) [[unlikely]] {
    ResizeSome();
  }
  (HasMoved(hash) ? successor_ : array_).Place(entry, hash);
  ++size_;
}

void HashIndex::Replace(const HotRow* entry, HotRow* successor, std::uint32_t hash) {
  HotRow** slot = FindSlot(hash, [&](const HotRow* other) { return other == entry; });
  WEIR_CHECK(slot != nullptr);
  *slot = successor;
  ++departures_;
}

void HashIndex::Erase(const HotRow* entry, std::uint32_t hash) {
  (HasMoved(hash) ? successor_ : array_).Erase(entry, hash);
  --size_;
  ++departures_;
}

void HashIndex::ForEach(FunctionRef<void(HotRow&)> visit) const {
  array_.ForEach(visit);
  successor_.ForEach(visit);
}

bool HashIndex::ResizeSome() {
  if (moved_homes_ == 0) {
    const bool is_sparse = 2 * size_ < array_.count() && array_.count() > 2 * kMinBuckets;
    if (!IsFull() && !is_sparse) return false;
    // Each insertion takes a step, so only so many can come before the last.
    const std::size_t most_entries = size_ + array_.count() / kBucketsInAStep;
    successor_ =
        BucketArray(std::max(kMinBuckets, most_entries * 3 / 11), stock_);  // Two thirds full.
  }
  MoveSome();
  return true;
}

void HashIndex::MoveSome() {
  const std::size_t end = std::min(moved_homes_ + kBucketsInAStep, array_.count());
  array_.HandOver(moved_homes_, end, states_, successor_);
  moved_homes_ = end;
  if (moved_homes_ < array_.count()) return;
  array_ = std::exchange(successor_, {});
  moved_homes_ = 0;
}

}  // namespace weir
