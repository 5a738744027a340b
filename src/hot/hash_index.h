#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "hot/bucket_array.h"

namespace weir {

// Finds entries by key, and does not own them. A look-up reads one cache line here and, almost
// always, only the entry that it is after. It changes its size a few buckets at a time, so that no
// call waits for all entries to move.
class HashIndex {
 public:
  // Both must outlive it.
  explicit HashIndex(const StateNumbers& states, PageStock* stock = nullptr);
  HashIndex(const HashIndex&) = delete;
  HashIndex& operator=(const HashIndex&) = delete;

  std::uint32_t HashOf(const HotRow& entry) const { return entry.hash(states_); }

  HotRow* Find(std::string_view key, std::uint32_t hash) const {
    return FindIf(hash, [&](const HotRow* entry) {
      entry->Prefetch();  // Else the row's cache line is asked for only once the key's has come.
      return entry->HasKey(key, states_);
    });
  }

  // Offers `matches` the entries that may have this hash.
  HotRow* FindIf(std::uint32_t hash, const auto& matches) const {
    HotRow** slot = FindSlot(hash, matches);
    return slot != nullptr ? *slot : nullptr;
  }

  // Ask for the bucket well before the entry, or that will wait for it.
  void PrefetchBucket(std::uint32_t hash) const {
    const BucketArray& array = HasMoved(hash) ? successor_ : array_;
    array.Prefetch(array.HomeOf(hash));
  }
  // False if there is none.
  bool PrefetchEntry(std::uint32_t hash) const {
    const HotRow* entry = FindIf(hash, [](const HotRow*) { return true; });
    if (entry != nullptr) entry->Prefetch();
    return entry != nullptr;
  }

  // These take the entry's hash, which the caller mostly has at hand.
  // REQUIRES: no entry has the same key.
  void Insert(HotRow* entry, std::uint32_t hash);
  // REQUIRES, for both: `entry` is in the index.
  void Replace(const HotRow* entry, HotRow* successor, std::uint32_t hash);
  void Erase(const HotRow* entry, std::uint32_t hash);

  // `visit` may erase and replace entries.
  void ForEach(FunctionRef<void(HotRow&)> visit) const;

  // Takes a step towards the size that suits its entries. False if it has that size.
  bool ResizeSome();

  std::size_t size() const { return size_; }
  // How many entries have been replaced or erased.
  std::uint64_t departures() const { return departures_; }
  std::size_t bytes() const { return array_.bytes() + successor_.bytes(); }

 private:
  bool HasMoved(std::uint32_t hash) const { return array_.HomeOf(hash) < moved_homes_; }

  HotRow** FindSlot(std::uint32_t hash, const auto& matches) const {
    const BucketArray* array = &array_;
    if (HasMoved(hash)) [[unlikely]] {
      array = &successor_;
    }
    return array->FindSlot(array->HomeOf(hash), hash, matches);
  }

  bool IsFull() const;
  void MoveSome();

  const StateNumbers& states_;
  PageStock* stock_;
  BucketArray array_;
  std::size_t moved_homes_ = 0;  // The entries of so many of its first buckets are in `successor_`.
  std::size_t size_ = 0;
  std::uint64_t departures_ = 0;
  BucketArray successor_;
};

}  // namespace weir
