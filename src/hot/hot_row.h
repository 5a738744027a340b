#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/short_bytes.h"
#include "runtime/arena.h"

namespace weir {

// What the blocks in a hot table's arena are.
inline constexpr std::uint8_t kRowBlock = 1;
inline constexpr std::uint8_t kNodeBlock = 2;

enum class Role : std::uint8_t {
  kPlain,   // Only ever looked up by its key.
  kMember,  // Also kept in order, in the MemberSet of its scope.
  // A list's newest fragment. It is found without its number, and is in no MemberSet, so a short
  // list is one row.
  kTail,
  kClear,   // Its key is a scope; see stored_key.h.
  kAnchor,  // Not a stored row: its key is a scope, and it holds that scope's MemberSet.
};

// Whether an older version of a row may be live, so that its deletion has to reach the disk. For a
// tail, whether its list has other rows.
enum class Older : std::uint8_t {
  kNone,
  kIfOnDisk,  // Memory has none, and the files have not been asked.
  kSome,
};

// A stored key, with the hashes that its maker could compute more cheaply than the storage.
struct RowKey {
  std::string_view scope() const { return bytes.substr(0, scope_size); }

  std::string_view bytes;
  std::uint32_t hash = 0;
  Role role = Role::kPlain;
  std::uint32_t scope_size = 0;  // These two matter only for members and tails.
  std::uint32_t scope_hash = 0;
};

// The key of a member, whose hash the storage must be able to find from the bytes on disk.
RowKey MemberKey(std::string_view bytes, std::size_t scope_size, std::uint32_t scope_hash);

// A row in memory. This header, the key and the row share one block. That of a member or tail ends
// with the hash of its scope, by which it finds its anchor wherever that has moved.
//
// Once its generation is frozen, the drain reads the key, the row and their sizes, so these must
// neither change nor move until it is done.
struct HotRow : Arena::Block {
  static HotRow* New(Arena& arena, const RowKey& key, std::size_t capacity);

  std::string_view key() const { return {bytes(), key_size}; }
  std::string_view row() const { return {bytes() + key_size, row_size}; }
  char* mutable_row() { return const_cast<char*>(bytes()) + key_size; }
  std::size_t capacity() const { return size - sizeof(HotRow) - key_size - TrailerBytes(role); }
  bool deleted() const { return row_size == 0; }
  bool is_live_member() const { return role == Role::kMember && !deleted(); }

  // REQUIRES: it is a member or a tail.
  std::uint32_t scope_hash() const {
    return LoadWord<std::uint32_t>(end() - sizeof(std::uint32_t));
  }
  RowKey row_key() const;

  bool Holds(const char* address) const { return address >= bytes() && address < end(); }

  void Prefetch() const {
    const char* start = reinterpret_cast<const char*>(this);
    __builtin_prefetch(start);
    __builtin_prefetch(start + 64);
    __builtin_prefetch(start + 112);
  }

  // The memory that it takes, with its part of a MemberSet.
  std::size_t footprint() const { return size + (role == Role::kMember ? 32 : 0); }

  std::uint32_t hash;
  std::uint32_t key_size;
  Role role;
  bool referenced = false;  // Read since the eviction sweep last came by.
  Older older = Older::kSome;
  bool orphan = false;  // Replaced while frozen, and so in neither the index nor a MemberSet.
  std::uint32_t row_size = 0;
  std::uint32_t generation = 0;  // Of its last write; 0 if it was only read.
  std::uint32_t position = 0;    // In that generation's list.

 private:
  static std::size_t TrailerBytes(Role role) {
    return role == Role::kMember || role == Role::kTail ? sizeof(std::uint32_t) : 0;
  }
  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  const char* end() const { return reinterpret_cast<const char*>(this) + size; }
};

}  // namespace weir
