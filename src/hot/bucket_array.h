#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hot/hot_row.h"
#include "runtime/pages.h"
#include "weir/function_ref.h"

namespace weir {

// A hash table of rows with a fixed number of buckets, each a cache line. Buckets are in the order
// of the hashes, so the rows can be handed to another array from one end to the other. They lie
// in chunks of a huge page, each of which takes memory only while it is needed.
class BucketArray {
 public:
  static constexpr int kSlots = 7;

  BucketArray() = default;
  // It may have a few more. A stock must outlive it.
  BucketArray(std::size_t count, PageStock* stock);

  std::size_t count() const { return count_; }
  std::size_t HomeOf(std::uint32_t hash) const { return hash * count_ >> 32; }
  void Prefetch(std::size_t home) const { __builtin_prefetch(&At(home)); }

  // Offers `matches` the rows that may have this hash.
  HotRow** FindSlot(std::size_t home, std::uint32_t hash, const auto& matches) const {
    const std::uint64_t wanted = TagOf(hash) * kLowBits;
    std::size_t number = home;
    do {
      Bucket& here = At(number);
      const std::uint64_t difference = here.control ^ wanted;
      for (std::uint64_t hits = (difference - kLowBits) & ~difference & here.control & kTopBits;
           hits != 0; hits &= hits - 1) {
        HotRow*& slot = here.rows[std::countr_zero(hits) / 8];
        if (matches(slot)) [[likely]] {
          return &slot;
        }
      }
      if (here.overflow() == 0) break;
      number = Next(number);
    } while (number != home);
    return nullptr;
  }

  // REQUIRES: it is not full.
  void Place(HotRow* row, std::uint32_t hash);
  // REQUIRES: the row is here.
  void Erase(const HotRow* row, std::uint32_t hash);
  // `visit` may erase and replace rows.
  void ForEach(FunctionRef<void(HotRow&)> visit) const;

  // Moves the rows of these homes. REQUIRES: those of all lower homes have gone, and `end` passes
  // over no end of a chunk, whose memory would then stay.
  void HandOver(std::size_t begin, std::size_t end, const StateNumbers& states,
                BucketArray& successor);

  std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::uint64_t kLowBits = 0x0001010101010101;
  static constexpr std::uint64_t kTopBits = kLowBits << 7;
  static constexpr int kOverflowShift = 56;

  struct alignas(64) Bucket {
    std::uint64_t overflow() const { return control >> kOverflowShift; }
    void CountOverflow(int change);
    void Free(int slot);

    // Byte i has 7 bits of the hash of rows[i] under a set top bit, or is 0 if the slot is free.
    // The top byte counts the rows that found this bucket full and went on; at 255 it sticks.
    std::uint64_t control;
    std::array<HotRow*, kSlots> rows;
  };

  static std::uint64_t TagOf(std::uint32_t hash) { return static_cast<std::uint8_t>(hash | 0x80); }
  static constexpr std::size_t kPerChunk = kHugePageBytes / sizeof(Bucket);
  // Stands for a chunk that has no memory. It is never written.
  static std::array<Bucket, kPerChunk> empty_chunk;

  Bucket& At(std::size_t number) const { return chunks_[number / kPerChunk][number % kPerChunk]; }
  Bucket& ToWrite(std::size_t number);
  std::size_t Next(std::size_t number) const { return number + 1 < count_ ? number + 1 : 0; }
  void PrefetchKeysIn(std::size_t number) const;
  void ReleaseBefore(std::size_t end);

  std::size_t count_ = 0;
  std::vector<Bucket*> chunks_;
  std::vector<Pages> pages_;  // Of each chunk.
  std::size_t bytes_ = 0;
  PageStock* stock_ = nullptr;
};

}  // namespace weir
