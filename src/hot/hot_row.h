#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace weir {

class MemberSet;

enum class Role : std::uint8_t {
  kPlain,   // Only ever looked up by its key.
  kMember,  // Also kept in order, in the collection of its scope.
  kAnchor,  // Not a row: it is how a scope's collection is found.
};

// A row in memory. This header, the key and the row share one allocation, which ends with the
// address of a collection unless the entry is plain.
//
// Once its generation is frozen, the drain reads the key, the row and their sizes, so
// these must not change until it is done.
struct HotRow {
  static HotRow* New(std::string_view key, std::uint32_t hash, Role role, std::size_t capacity);
  static void Delete(HotRow* entry);

  std::string_view key() const { return {bytes(), key_size}; }
  std::string_view row() const { return {bytes() + key_size, row_size}; }
  char* mutable_row() { return const_cast<char*>(bytes()) + key_size; }
  bool deleted() const { return row_size == 0; }
  bool ordered() const { return role == Role::kMember; }

  // Of an anchor, or of an ordered entry that is not deleted.
  MemberSet* collection() const {
    void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), bytes() + key_size + capacity, sizeof address);
    return static_cast<MemberSet*>(address);
  }
  void set_collection(const void* address) {
    std::memcpy(mutable_row() + capacity, static_cast<const void*>(&address), sizeof address);
  }

  void Prefetch() const {
    const char* start = reinterpret_cast<const char*>(this);
    __builtin_prefetch(start);
    __builtin_prefetch(start + 64);
    __builtin_prefetch(start + 112);
  }

  // The memory that it takes, with its part of a collection.
  std::size_t footprint() const;

  std::uint32_t hash;
  std::uint32_t generation = 0;  // Of its last write; 0 if it was only read.
  std::uint32_t position = 0;    // In that generation's list.
  std::uint32_t key_size;
  std::uint32_t row_size = 0;
  std::uint32_t capacity;
  Role role;
  bool referenced = false;  // Read since the eviction sweep last came by.
  bool shadows = false;     // An older version may be live, so a deletion has to reach the disk.

 private:
  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
};

// A stored key, with the hashes that its maker could compute more cheaply than the storage.
struct RowKey {
  std::string_view scope() const { return bytes.substr(0, scope_size); }

  std::string_view bytes;
  std::uint32_t hash = 0;
  Role role = Role::kPlain;
  std::uint32_t scope_size = 0;  // These two matter only for ordered rows.
  std::uint32_t scope_hash = 0;
};

// The key of an ordered row, whose hash the storage must be able to find from the bytes on disk.
RowKey MemberKey(std::string_view bytes, std::size_t scope_size, std::uint32_t scope_hash);

}  // namespace weir
