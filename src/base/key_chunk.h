#pragma once

#include <cstdint>
#include <string_view>

#include "base/coding.h"

namespace weir {

// Sixteen bytes of a key, padded with zeros, as a number that orders like them. Kept beside a
// pointer, it settles most comparisons without a visit to the entry.
struct KeyChunk {
  using Number = __uint128_t;
  static constexpr std::size_t kBytes = 16;

  [[gnu::always_inline]] static KeyChunk At(std::string_view key, std::size_t offset) {
    if (offset + kBytes <= key.size()) return {WordAt(key, offset), WordAt(key, offset + 8)};
    return {PaddedWordAt(key, offset), PaddedWordAt(key, offset + 8)};
  }

  // Eight bytes in the same way.
  [[gnu::always_inline]] static std::uint64_t PaddedWordAt(std::string_view key,
                                                           std::size_t offset) {
    if (offset + 8 <= key.size()) return WordAt(key, offset);
    if (offset >= key.size()) return 0;
    const std::size_t padding_bits = 8 * (offset + 8 - key.size());
    if (key.size() >= 8) return WordAt(key, key.size() - 8) << padding_bits;
    std::uint64_t word = 0;
    for (const char byte : key.substr(offset)) word = word << 8 | static_cast<unsigned char>(byte);
    return word << padding_bits;
  }

  friend bool operator==(KeyChunk, KeyChunk) = default;
  friend bool operator<(KeyChunk a, KeyChunk b) { return a.number() < b.number(); }
  Number number() const { return Number{high} << 64 | low; }

  std::uint64_t high = 0;
  std::uint64_t low = 0;

 private:
  static std::uint64_t WordAt(std::string_view key, std::size_t offset) {
    return LoadBigEndian<std::uint64_t>(&key[offset]);
  }
};

}  // namespace weir
