#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/coding.h"

namespace weir {

// Sixteen bytes of a key, padded with zeros, as a number that orders like them. Kept beside a
// pointer, it settles most comparisons without a visit to the entry.
struct KeyChunk {
  static constexpr std::size_t kBytes = 16;

  static KeyChunk At(std::string_view key, std::size_t offset) {
    if (offset + kBytes <= key.size()) return Load(key.data() + offset);
    std::array<char, kBytes> padded = {};
    if (offset < key.size()) std::memcpy(padded.data(), key.data() + offset, key.size() - offset);
    return Load(padded.data());
  }

  friend bool operator==(KeyChunk, KeyChunk) = default;
  friend bool operator<(KeyChunk a, KeyChunk b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
  }

  std::uint64_t high = 0;
  std::uint64_t low = 0;

 private:
  static KeyChunk Load(const char* bytes) {
    return {LoadBigEndian<std::uint64_t>(bytes), LoadBigEndian<std::uint64_t>(bytes + 8)};
  }
};

}  // namespace weir
