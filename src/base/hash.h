#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace weir {

// XXH3-64 with seed 0.
std::uint64_t Hash64(std::string_view bytes);

// For hash tables only: the result is never stored.
inline std::uint32_t MixHashes(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t both = a ^ b;
  return static_cast<std::uint32_t>((both ^ both >> 29) * 0x9E3779B97F4A7C15 >> 32);
}

// XXH3-128 with seed 0: the identity of a stored file.
struct ContentHash {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static ContentHash Of(std::string_view bytes);

  // 32 hexadecimal digits, as `xxhsum -H2` prints them.
  std::string ToHex() const;
  static std::optional<ContentHash> FromHex(std::string_view hex);

  friend auto operator<=>(const ContentHash&, const ContentHash&) = default;
};

class ContentHasher {
 public:
  ContentHasher();

  void Add(std::string_view bytes);
  ContentHash Digest() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace weir
