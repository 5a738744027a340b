#include "runtime/block_cache.h"

#include <algorithm>
#include <thread>

#include "base/check.h"

namespace weir {
namespace {

// Enough for the few pieces that one look-up needs.
constexpr std::size_t kMinCapacity = 64 << 10;
constexpr std::uint8_t kPiece = 1;

}  // namespace

BlockCache::Shelf::Shelf(std::shared_ptr<BlockCache> cache, std::size_t slots,
                         std::size_t other_bytes)
    : cache_(std::move(cache)), charge_(slots * sizeof(Slot) + other_bytes), slots_(slots) {
  const std::lock_guard lock(cache_->mutex_);
  cache_->shelf_bytes_ += charge_;
  cache_->Publish();
}

BlockCache::Shelf::~Shelf() {
  const std::lock_guard lock(cache_->mutex_);
  for (const Slot& slot : slots_) {
    const std::uint64_t word = slot.load(std::memory_order_acquire);
    WEIR_CHECK(word < kPin);
    if (Piece* piece = Piece::In(word)) cache_->arena_.Free(piece);
  }
  cache_->shelf_bytes_ -= charge_;
  cache_->Publish();
}

BlockCache::BlockCache(std::size_t capacity) : capacity_(std::max(capacity, kMinCapacity)) {}

void BlockCache::Widen(std::size_t bytes) { capacity_ += bytes; }

std::size_t BlockCache::Claim(std::size_t bytes, std::size_t bytes_before) {
  const std::size_t all = claimed_ += bytes - bytes_before;
  const std::size_t room = Arena::RoomWithin(capacity());
  if (all <= room) return bytes;
  return static_cast<std::size_t>(static_cast<double>(bytes) / static_cast<double>(all) *
                                  static_cast<double>(room));
}

BlockCache::Pin BlockCache::Insert(Slot& slot, std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (Pin known = PinOf(slot)) return known;
  std::size_t bytes_seen = 0;
  // One round to clear the marks, and one to evict. It may start in the middle of another.
  for (int rounds = 0; rounds < 3 && arena_.used() + bytes.size() > Arena::RoomWithin(capacity_);) {
    rounds += SweepOne(bytes_seen) ? 0 : 1;
  }
  ShrinkTo(capacity_);

  Arena::Block* block = arena_.Allocate(sizeof(Piece) + bytes.size(), kPiece);
  const Arena::Block header = *block;
  auto* piece = new (block) Piece{header, &slot, bytes.size()};
  bytes.copy(piece->bytes(), bytes.size());
  const auto address = reinterpret_cast<std::uintptr_t>(piece);
  WEIR_CHECK(address < kPin);
  slot.fetch_add(address + kPin, std::memory_order_release);
  Publish();
  return {piece, slot};
}

// Empties the piece's slot, unless it is pinned.
bool BlockCache::Withdraw(Piece& piece) {
  std::uint64_t word = piece.slot->load(std::memory_order_relaxed);
  return word < kPin && piece.slot->compare_exchange_strong(word, 0, std::memory_order_acquire);
}

// Moves the clock's hand on by a piece. False at the end of a round.
bool BlockCache::SweepOne(std::size_t& bytes_seen) {
  Piece* piece = nullptr;
  const bool within_round = arena_.Sweep([&](Arena::Block& block) {
    piece = static_cast<Piece*>(&block);
    return false;
  });
  if (piece == nullptr) return within_round;
  bytes_seen += piece->size();
  const std::uint64_t word = piece->slot->fetch_and(~kReferenced, std::memory_order_relaxed);
  if ((word & kReferenced) == 0 && Withdraw(*piece)) arena_.Free(piece);
  return true;
}

// The few pieces in a sparse segment are cheaper to read again than to move under their readers.
void BlockCache::ShrinkTo(std::size_t bytes) {
  const auto is_pinned = [](const Arena::Block& block) {
    return static_cast<const Piece&>(block).slot->load(std::memory_order_relaxed) >= kPin;
  };
  const auto evict = [&](Arena::Block& block) {
    // A pin may have come since. It is brief, and whoever holds one takes no lock of the cache.
    while (!Withdraw(static_cast<Piece&>(block))) std::this_thread::yield();
    arena_.Free(&block);
  };
  while (arena_.resident() > bytes && arena_.Vacate(is_pinned, evict)) continue;
}

void BlockCache::Age(double part) {
  const std::lock_guard lock(mutex_);
  const auto bytes = static_cast<std::size_t>(part * static_cast<double>(arena_.used()));
  for (std::size_t bytes_seen = 0; bytes_seen < bytes && SweepOne(bytes_seen);) continue;
  ShrinkTo(arena_.used() + arena_.used() / 2);
  Publish();
}

void BlockCache::Publish() {
  resident_.store(arena_.resident() + shelf_bytes_, std::memory_order_relaxed);
}

}  // namespace weir
