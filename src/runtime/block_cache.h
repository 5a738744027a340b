#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/arena.h"

namespace weir {

// Pieces of files in memory. Each file has a slot for each of its pieces, so a hit takes no hashing
// and no lock. Thread-safe.
class BlockCache {
  // The address of a piece or zero, with a count of pins above it and a mark of use below.
  using Slot = std::atomic<std::uint64_t>;
  static constexpr std::uint64_t kPin = std::uint64_t{1} << 48;
  static constexpr std::uint64_t kReferenced = 1;

  struct Piece : Arena::Block {
    static Piece* In(std::uint64_t slot) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): one word holds both, to change as one.
      return reinterpret_cast<Piece*>(slot & (kPin - 1) & ~kReferenced);
    }
    char* bytes() { return reinterpret_cast<char*>(this + 1); }

    Slot* slot;
    std::size_t length;
  };

 public:
  // Keeps a piece in memory. Hold it briefly, and call nothing else of the cache meanwhile.
  class Pin {
   public:
    Pin() = default;
    Pin(Pin&& other) noexcept : piece_(std::exchange(other.piece_, nullptr)), slot_(other.slot_) {}
    Pin& operator=(Pin other) noexcept {
      std::swap(piece_, other.piece_);
      std::swap(slot_, other.slot_);
      return *this;
    }
    ~Pin() {
      if (piece_ != nullptr) slot_->fetch_sub(kPin, std::memory_order_release);
    }

    explicit operator bool() const { return piece_ != nullptr; }
    std::string_view bytes() const { return {piece_->bytes(), piece_->length}; }

   private:
    friend class BlockCache;
    Pin(Piece* piece, Slot& slot) : piece_(piece), slot_(&slot) {}
    Piece* piece_ = nullptr;
    Slot* slot_ = nullptr;  // The piece has it too, but a filter's reader would wait for it there.
  };

  // The slots of one file. Its pieces leave the cache with it.
  class Shelf {
   public:
    // `other_bytes` are what its owner keeps of the file. They count as the cache's.
    Shelf(std::shared_ptr<BlockCache> cache, std::size_t slots, std::size_t other_bytes = 0);
    Shelf(const Shelf&) = delete;
    Shelf& operator=(const Shelf&) = delete;
    ~Shelf();

    std::size_t size() const { return slots_.size(); }

    // Empty if the piece is not in memory.
    Pin Find(std::size_t number) const { return PinOf(slots_[number]); }
    Pin Insert(std::size_t number, std::string_view bytes) const {
      return cache_->Insert(slots_[number], bytes);
    }

    void Prefetch(std::size_t number, std::size_t offset) const {
      if (Piece* piece = Piece::In(slots_[number].load(std::memory_order_relaxed))) {
        __builtin_prefetch(piece->bytes() + offset);
        __builtin_prefetch(piece->bytes() + offset + 63);
      }
    }

   private:
    const std::shared_ptr<BlockCache> cache_;
    const std::size_t charge_;
    mutable std::vector<Slot> slots_;
  };

  explicit BlockCache(std::size_t capacity);

  void Widen(std::size_t bytes);

  // It passes the capacity only by what is pinned, and by the shelves.
  std::size_t resident() const { return resident_.load(std::memory_order_relaxed); }

  bool has_room() const { return resident() < capacity() - capacity() / 4; }
  std::size_t capacity() const { return capacity_.load(std::memory_order_relaxed); }

  // A user tells how much it would like to keep here, and how much it said before. Returns its part
  // of the capacity.
  std::size_t Claim(std::size_t bytes, std::size_t bytes_before);

  // Looks at this part of the pieces, and gives back those that nobody has used since their turn
  // before.
  void Age(double part);

 private:
  static Pin PinOf(Slot& slot) {
    const std::uint64_t word = slot.fetch_add(kPin, std::memory_order_acquire);
    if (Piece::In(word) == nullptr) {
      slot.fetch_sub(kPin, std::memory_order_relaxed);
    } else if ((word & kReferenced) == 0) {
      slot.fetch_or(kReferenced, std::memory_order_relaxed);
    }
    return {Piece::In(word), slot};
  }

  Pin Insert(Slot& slot, std::string_view bytes);
  static bool Withdraw(Piece& piece);
  bool SweepOne(std::size_t& bytes_seen);
  void ShrinkTo(std::size_t bytes);
  void Publish();

  std::atomic<std::size_t> capacity_;
  std::atomic<std::size_t> claimed_ = 0;
  std::mutex mutex_;
  Arena arena_;
  std::size_t shelf_bytes_ = 0;
  std::atomic<std::size_t> resident_ = 0;
};

}  // namespace weir
