#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weir/key_groups.h"

namespace weir {

// Xxh3KeyGroup() for a caller that already has Hash64(key). The group comes from the high bits,
// which leaves the low ones evenly spread within a group, for a hash table to use.
inline KeyGroup KeyGroupOfHash(std::uint64_t hash, std::uint32_t key_groups) {
  return static_cast<KeyGroup>(((hash >> 32) * key_groups) >> 32);
}

// The key types whose Java hashCode() is known here.
enum class FlinkKeyType { kInt32, kInt64, kString };

std::optional<FlinkKeyType> FlinkKeyTypeOf(std::string_view schema_type);

// FlinkKeyGroup() of a key as Encode() wrote it. Yields nullopt if the bytes are not a valid key of
// the type: an integer of another size, or a string that is not UTF-8.
std::optional<KeyGroup> FlinkGroupOfEncodedKey(FlinkKeyType type, std::string_view encoded_key,
                                               std::uint32_t key_groups);

}  // namespace weir
