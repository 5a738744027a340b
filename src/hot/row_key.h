#pragma once

// The keys of rows, with the hashes by which the hot table finds them. No hash is ever stored in a
// file, and none depends on the key group.

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/hash.h"
#include "table/stored_key.h"

namespace weir {

enum class Role : std::uint8_t {
  kPlain,   // A value or its side row. It is only ever looked up by its key.
  kMember,  // Also kept in order, in the MemberSet of its scope.
  // A list's newest fragment. It is found without its number, and is in no MemberSet, so a short
  // list is one row.
  kTail,
  kClear,   // Its key is a scope; see stored_key.h.
  kAnchor,  // Not a stored row: its key is a scope, and it holds that scope's MemberSet.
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

inline std::uint64_t HashOfNamespace(std::string_view name_space) {
  return name_space.empty() ? 0 : Hash64(name_space) * 3;
}

// A list's tail has the same. `key_hash` is Hash64() of the host's key.
inline std::uint32_t HashOfValue(std::uint64_t key_hash, std::uint64_t namespace_hash,
                                 StateId state) {
  return MixHashes(key_hash + namespace_hash, state);
}

inline std::uint32_t HashOfSideRow(std::uint32_t hash_of_value) {
  return MixHashes(hash_of_value, 1);
}

// That of a value or its side row, for those who have no Locator.
inline std::uint32_t HashOfPlainRow(StateId state, std::string_view key,
                                    std::string_view name_space, Tag tag) {
  const std::uint32_t hash = HashOfValue(Hash64(key), HashOfNamespace(name_space), state);
  return tag == Tag::kSide ? HashOfSideRow(hash) : hash;
}

// For a key in the files of a value state. Nullopt unless a Locator could have written it.
inline std::optional<RowKey> PlainKey(std::string_view bytes) {
  const std::optional<KeyParts> parts = ParseKey(Family::kRows, bytes);
  if (!parts || (parts->tag != Tag::kValue && parts->tag != Tag::kSide)) return std::nullopt;
  const auto sized = [](std::string_view part) { return VarintBytes(part.size()) + part.size(); };
  if (bytes.size() != kStatePrefixBytes + sized(parts->key) + sized(parts->name_space) + 1) {
    return std::nullopt;
  }
  return RowKey{bytes, HashOfPlainRow(parts->state, parts->key, parts->name_space, parts->tag)};
}

// The key of a member, whose hash the storage must be able to find from the bytes on disk.
inline RowKey MemberKey(std::string_view bytes, std::size_t scope_size, std::uint32_t scope_hash) {
  return {.bytes = bytes,
          .hash = MixHashes(scope_hash, Hash64(bytes.substr(scope_size))),
          .role = Role::kMember,
          .scope_size = static_cast<std::uint32_t>(scope_size),
          .scope_hash = scope_hash};
}

}  // namespace weir
