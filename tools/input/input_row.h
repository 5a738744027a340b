#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tools/input/instant.h"

namespace weir::input {

inline constexpr std::size_t kMaxRowBytes = 16 << 20;
inline constexpr std::size_t kMaxColumns = 16'384;
inline constexpr std::size_t kMaxJsonNameBytes = 4096;
inline constexpr int kMaxJsonDepth = 256;

enum class Change : std::uint8_t {
  kWrite,
  kDelete,    // Only the key's fields mean anything.
  kTruncate,  // Deletes every key that agrees with those fields of the key that are not missing.
};

// The views are valid until the reader moves on.
struct InputRow {
  std::span<const std::string_view> fields;  // One for each column that is known by now.
  std::string_view text;                     // The whole row, without its line end.
  std::uint64_t line = 0;                    // Where it starts, counting from 1.
  Instant time;                              // If there is a time column, and `has_time`.
  bool has_time = true;                      // A delete or a truncate may have none.
  Change change = Change::kWrite;
  std::span<const std::string> former_key;  // Of an update that changes the key, and else empty.
};

// Tells a field that a JSON line or a later header does not have from an empty one.
inline bool IsMissing(std::string_view field) { return field.data() == nullptr; }

}  // namespace weir::input
