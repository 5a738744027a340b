#pragma once

// Java's hashCode() of a stored key, from which Flink derives its group. It is known for the types
// whose hash the JDK or Flink defines. A subclass may have its own, so check it against stored
// keys.

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/inspect/flink/data_type.h"
#include "weir/key_groups.h"

namespace weir::flink {

// The part of the type whose hash only Java can tell, or null if there is none.
const DataType* FindUnknownHash(const DataType& key);

// Of the key with which the bytes start. Nullopt if there is none, or if its hash is unknown.
std::optional<KeyGroup> GroupOfKey(const DataType& type, std::string_view bytes,
                                   std::uint32_t key_groups);

}  // namespace weir::flink
