#pragma once

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string_view>
#include <vector>

#include "runtime/pages.h"
#include "weir/function_ref.h"

namespace weir {

class PageStock;

// Blocks of any size, in segments of pages, with an exact account of what is resident. A free block
// waits for another of its size. When sizes shift and none comes, Vacate() has the owner move the
// blocks out of a sparse segment, so that it can go back to the kernel. For one thread.
class Arena {
  static constexpr int kSegmentBits = 14;

 public:
  // The start of each block, and the base of what the owner keeps there.
  struct Block {
    // With this header.
    std::size_t size() const {
      if (size_class != kNoClass) [[likely]] {
        return kSizes[size_class];
      }
      return reinterpret_cast<const std::uint64_t*>(this)[-1];
    }

    std::uint16_t segment : kSegmentBits;  // The low bits of its number.
    std::uint16_t kind : 2;                // The owner's to choose. Zero means free.
    std::uint8_t size_class;
    std::uint8_t marks = 0;  // The owner's too.
  };

  // The stock must outlive it.
  explicit Arena(PageStock* stock = nullptr) : stock_(stock) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // At least `bytes`, aligned to 8. Throws std::bad_alloc. REQUIRES: 0 < kind < 4
  Block* Allocate(std::size_t bytes, std::uint8_t kind) {
    const std::size_t size = SizeFor(bytes);
    FreeBlock* const free = size <= kMaxSharedBytes ? free_lists_[ClassOf(size)] : nullptr;
    if (free == nullptr) return AllocateFresh(size, kind);
    Unlink(*free);
    ASAN_UNPOISON_MEMORY_REGION(free, size);
    free->kind = kind & 3;
    return free;
  }

  void Free(Block* block);

  // Visits the blocks in use in the order of their addresses, from where it stopped the last time,
  // until `visit` returns false or a segment ends. `visit` must not allocate or free. Returns
  // false once in each round.
  bool Sweep(auto visit) {
    if (hand_.segment >= segments_.size()) {
      hand_ = {};
      return false;
    }
    const Segment& segment = segments_[hand_.segment];
    while (hand_.offset < segment.end) {
      Block& block = segment.BlockAt(hand_.offset);
      __builtin_prefetch(segment.pages.data() + hand_.offset + kSweepAheadBytes);
      hand_.offset += static_cast<std::uint32_t>(block.size());
      if (block.kind != 0 && !visit(block)) return true;
    }
    hand_ = {hand_.segment + 1, 0};
    return true;
  }

  // Gives back a sparse segment in which no block `is_fixed`, or returns false. `remove` must free
  // each block that it is given, and may allocate. The `kept` bytes stay readable even if they are
  // in that segment, until DropKept().
  bool Vacate(FunctionRef<bool(const Block&)> is_fixed, FunctionRef<void(Block&)> remove,
              std::string_view kept = {});
  void DropKept();

  // An arena that may grow this large gets to huge pages sooner.
  void Expect(std::size_t bytes) { expected_ = bytes; }

  std::size_t resident() const { return resident_; }
  // All but what is free for new blocks.
  std::size_t used() const { return resident_ - free_bytes_ - unused_bytes_; }

  // Within `limit` resident bytes, this much can be used and Vacate() will still find work.
  static std::size_t RoomWithin(std::size_t limit) {
    return limit - std::min(limit, std::max(limit / 16, kMinSegmentBytes + limit / 32));
  }

  void ForEach(FunctionRef<void(Block&)> visit) const;
  void CheckInvariants() const;

 private:
  static constexpr std::size_t kMinSegmentBytes = 16 << 10;
  static constexpr std::size_t kMaxSharedBytes = kHugePageBytes / 8;
  static constexpr std::size_t kSweepAheadBytes = 1024;
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct FreeBlock : Block {
    FreeBlock* next;
    FreeBlock** link;  // What points here.
  };

  struct Segment {
    Block& BlockAt(std::size_t offset) const {
      return *std::launder(reinterpret_cast<Block*>(start() + offset));
    }
    char* start() const { return pages.data() + (lone ? sizeof(std::uint64_t) : 0); }

    Pages pages;             // None if its number is unused.
    std::uint32_t end = 0;   // Of its blocks.
    std::uint32_t free = 0;  // Bytes in its free blocks.
    bool lone = false;       // It holds one large block, after its size, and goes with it.
  };

  struct Place {
    std::uint32_t segment = 0;
    std::uint32_t offset = 0;
  };

  // Sizes go up by 8 bytes to 256, and from there in 16 steps to each doubling.
  static std::size_t SizeFor(std::size_t bytes) {
    const bool fine = bytes <= 256 || bytes > kMaxSharedBytes;
    const std::size_t step = fine ? 8 : std::bit_floor(bytes - 1) / 16;
    return (std::max(bytes, sizeof(FreeBlock)) + step - 1) & -step;
  }
  static constexpr std::size_t ClassOf(std::size_t size) {
    if (size <= 256) return size / 8;
    const std::size_t shift = std::bit_width(size - 1) - 5;
    return 16 * (shift - 3) + (size >> shift);
  }
  static constexpr std::size_t kClasses = 193;
  static constexpr std::uint8_t kNoClass = 0;  // That of a lone block.
  static constexpr std::array<std::uint32_t, kClasses> kSizes = [] {
    std::array<std::uint32_t, kClasses> sizes = {};
    for (std::uint32_t i = 0; i < kClasses; ++i) {
      sizes[i] = i <= 32 ? 8 * i : (16 + i % 16) << (i / 16 + 2);
    }
    return sizes;
  }();

  std::uint32_t SegmentOf(const Block& block) const {
    std::uint32_t number = block.segment;
    while (!segments_[number].pages.Holds(reinterpret_cast<const char*>(&block))) {
      number += 1 << kSegmentBits;
    }
    return number;
  }

  void Unlink(FreeBlock& block) {
    *block.link = block.next;
    if (block.next != nullptr) block.next->link = block.link;
    segments_[SegmentOf(block)].free -= kSizes[block.size_class];
    free_bytes_ -= kSizes[block.size_class];
  }

  Block* AllocateFresh(std::size_t size, std::uint8_t kind);
  std::size_t NextSegmentBytes() const;
  std::uint32_t AddSegment(std::size_t bytes);
  Pages RemoveSegment(std::uint32_t number);
  double Sparseness(std::uint32_t number) const;
  bool AllOf(std::uint32_t number, FunctionRef<bool(Block&)> holds) const;

  PageStock* stock_;
  std::vector<Segment> segments_;
  std::vector<std::uint32_t> unused_numbers_;
  std::array<FreeBlock*, kClasses> free_lists_ = {};
  std::uint32_t open_ = kNone;  // The segment at whose end new blocks go.
  std::uint32_t vacating_ = kNone;
  Place hand_;
  Pages kept_;

  std::size_t expected_ = 0;
  std::size_t resident_ = 0;
  std::size_t free_bytes_ = 0;
  std::size_t unused_bytes_ = 0;  // At the end of the open segment.
};

}  // namespace weir
