#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/short_bytes.h"
#include "hot/era.h"
#include "hot/row_key.h"
#include "hot/state_numbers.h"
#include "runtime/arena.h"

namespace weir {

// What the blocks in a hot table's arena are.
inline constexpr std::uint8_t kFullRowBlock = 1;
inline constexpr std::uint8_t kShortRowBlock = 2;
inline constexpr std::uint8_t kNodeBlock = 3;

// Whether an older version of a row may be live, so that its deletion has to reach the disk. For a
// tail, whether its list has other rows.
enum class Older : std::uint8_t {
  kSome,
  kIfOnDisk,  // Memory has none, and the files have not been asked.
  kNone,
};

// A row in memory. Its header, key and content share one block, in one of two forms:
//
//   full   block 4 | era 4 | size of key 4 | of row 4 | hash 4 | hash of scope 4 | key | row
//   short  block 4 | era 4 | group 2 | number of state 1 | size of row 1 | rest of key | row
//
// Small plain rows are short, which halves a counter. Their hash is computed when it is needed.
//
// Once its generation is frozen, the drain reads the key, the row and their sizes, so these must
// neither change nor move until it is done.
class HotRow : public Arena::Block {
 public:
  // Where the key of a short row is put together.
  using KeyBuffer = std::array<char, 144>;

  static HotRow* New(Arena& arena, StateNumbers& states, const RowKey& key, std::size_t capacity);
  // Null for a node.
  static HotRow* In(Arena::Block& block) {
    return block.kind != kNodeBlock ? static_cast<HotRow*>(&block) : nullptr;
  }

  bool is_short() const { return kind == kShortRowBlock; }

  KeyGroup group() const { return is_short() ? short_.group : GroupOf(key()); }
  StateId state(const StateNumbers& states) const {
    return is_short() ? states[short_.state] : StateOf(key());
  }
  // What follows the group and state.
  std::string_view rest_of_key() const {
    return is_short() ? short_key() : key().substr(kStatePrefixBytes);
  }
  std::string_view key(const StateNumbers& states, KeyBuffer& buffer) const {
    if (!is_short()) return key();
    StoreBigEndian(short_.group, buffer.data());
    StoreBigEndian(states[short_.state], &buffer[kGroupBytes]);
    MoveBytes(short_key(), &buffer[kStatePrefixBytes]);
    return {buffer.data(), kStatePrefixBytes + short_key().size()};
  }
  bool HasKey(std::string_view bytes, const StateNumbers& states) const {
    if (!is_short()) return SameBytes(key(), bytes);
    return SameBytes(short_key(), {&bytes[kStatePrefixBytes], bytes.size() - kStatePrefixBytes}) &&
           states[short_.state] == StateOf(bytes) && short_.group == GroupOf(bytes);
  }
  std::uint32_t hash(const StateNumbers& states) const {
    return is_short() ? HashOfShortKey(states) : full_.hash;
  }
  RowKey row_key(const StateNumbers& states, KeyBuffer& buffer) const;

  // REQUIRES, for these three: it is not short, as no row is unless it is plain.
  std::string_view key() const { return {start() + sizeof(HotRow), full_.key_size}; }
  std::uint32_t scope_hash() const { return full_.scope_hash; }
  RowKey row_key() const;

  std::string_view row() const { return {row_start(), row_size()}; }
  char* mutable_row() { return const_cast<char*>(row_start()); }
  std::size_t row_size() const { return is_short() ? short_.row_size : full_.row_size; }
  // REQUIRES: size <= capacity()
  void set_row_size(std::size_t size) {
    if (is_short()) {
      short_.row_size = static_cast<std::uint8_t>(size);
    } else {
      full_.row_size = static_cast<std::uint32_t>(size);
    }
  }
  std::size_t capacity() const { return start() + size() - row_start(); }
  bool deleted() const { return row_size() == 0; }

  // The drain sets it, while the writer may read it.
  Era era() const { return era_.load(std::memory_order_relaxed); }
  void set_era(Era era) { era_.store(era, std::memory_order_relaxed); }

  Role role() const { return static_cast<Role>(marks & kRole); }
  bool is_live_member() const { return role() == Role::kMember && full_.row_size != 0; }
  // For a tail. A drain reads neither the hash nor the role, so even a frozen one can change.
  void BecomeMember(std::uint32_t hash) {
    SetMarks(kRole, static_cast<int>(Role::kMember));
    full_.hash = hash;
  }

  Older older() const { return static_cast<Older>(marks >> kOlderShift); }
  void set_older(Older older) {
    SetMarks(3 << kOlderShift, static_cast<int>(older) << kOlderShift);
  }

  // Read since the eviction sweep last came by.
  bool referenced() const { return (marks & kReferenced) != 0; }
  void set_referenced(bool referenced) { SetMarks(kReferenced, referenced ? kReferenced : 0); }
  bool TakeReference() {
    const bool was_referenced = referenced();
    if (was_referenced) set_referenced(false);
    return was_referenced;
  }

  // Replaced while frozen, and so in neither the index nor a MemberSet.
  bool is_orphan() const { return (marks & kOrphan) != 0; }
  void BecomeOrphan() { marks |= kOrphan; }

  bool Holds(const char* address) const { return address > start() && address < start() + size(); }

  // Enough to find its hash, if the key is of a usual size.
  void PrefetchKey() const {
    __builtin_prefetch(start());
    __builtin_prefetch(start() + 31);
  }
  void Prefetch() const {
    __builtin_prefetch(start());
    __builtin_prefetch(start() + 64);
    __builtin_prefetch(start() + 112);
  }

  // The memory that it takes, with its part of a MemberSet.
  std::size_t footprint() const { return size() + (role() == Role::kMember ? 32 : 0); }

 private:
  static constexpr std::uint8_t kRole = 7;
  static constexpr std::uint8_t kReferenced = 8;
  static constexpr std::uint8_t kOrphan = 16;
  static constexpr int kOlderShift = 6;

  struct Full {
    std::uint32_t key_size;
    std::uint32_t row_size;
    std::uint32_t hash;
    std::uint32_t scope_hash;  // By which a member finds its anchor, wherever that has moved.
  };
  struct Short {
    std::uint16_t group;
    std::uint8_t state;
    std::uint8_t row_size;
  };
  static constexpr std::size_t kShortHeaderBytes = sizeof(Block) + sizeof(Era) + sizeof(Short);

  HotRow(Block block, Full full) : Block(block), full_(full) {}
  HotRow(Block block, Short header) : Block(block), short_(header) {}

  void SetMarks(int mask, int bits) { marks = static_cast<std::uint8_t>((marks & ~mask) | bits); }

  const char* start() const { return reinterpret_cast<const char*>(this); }
  const char* row_start() const {
    const std::string_view before = is_short() ? short_key() : key();
    return before.data() + before.size();
  }

  // The host's key and the namespace, each after its size in one byte, and the tag.
  std::string_view short_key() const {
    const char* const bytes = start() + kShortHeaderBytes;
    const std::size_t key_size = static_cast<unsigned char>(bytes[0]);
    return {bytes, key_size + static_cast<unsigned char>(bytes[key_size + 1]) + 3};
  }
  std::uint32_t HashOfShortKey(const StateNumbers& states) const;

  std::atomic<Era> era_ = Era();
  union {
    Full full_;
    Short short_;
  };
};

}  // namespace weir
