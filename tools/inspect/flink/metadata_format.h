#pragma once

// What the reader and the writer of `_metadata` share.

#include <cstdint>
#include <string_view>

namespace weir::flink::metadata_format {

inline constexpr std::uint32_t kMagic = 0x4960672D;
inline constexpr std::int32_t kOldestFormat = 3;  // The only one without properties at its end.
inline constexpr std::int32_t kFirstFormatWithNames = 5;
inline constexpr std::string_view kJavaNull("\xAC\xED\0\5p", 5);

// The byte before each handle.
enum class Handle : std::uint8_t {
  kNone = 0,
  kInline = 1,
  kAbsoluteFile = 2,
  kKeyGroups = 3,
  kOperatorState = 4,
  kIncremental = 5,
  kRelativeFile = 6,
  kCanonicalKeyGroups = 7,
  kChangelog = 8,
  kIncrementalV2 = 11,
  kKeyGroupsV2 = 12,
  kChangelogV2 = 14,
  kFileSegment = 15,
  kEmptyFileSegment = 16,
  kMergedOperatorState = 17,
};

}  // namespace weir::flink::metadata_format
