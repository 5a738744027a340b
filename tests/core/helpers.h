#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "support/assertions.h"
#include "support/job.h"
#include "weir/state.h"

namespace weir::test {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;
inline constexpr TimeDomain kEvent = TimeDomain::kEventTime;
inline constexpr TimeDomain kProcessing = TimeDomain::kProcessingTime;

// Bytes that do not compress.
inline std::string Noise(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string bytes;
  while (bytes.size() < size) Encode(random(), bytes);
  bytes.resize(size);
  return bytes;
}

inline std::optional<std::string> Owned(const std::optional<std::string_view>& view) {
  return view ? std::optional<std::string>(*view) : std::nullopt;
}

inline std::vector<std::string> ElementsOf(const RawListState& list) {
  std::vector<std::string> elements;
  Must(list.ForEach([&](std::string_view element) {
    elements.emplace_back(element);
    return true;
  }));
  return elements;
}

inline std::vector<std::string> KeysOf(const RawMapState& map) {
  std::vector<std::string> keys;
  Must(map.ForEach([&](std::string_view key, std::string_view) {
    keys.emplace_back(key);
    return true;
  }));
  return keys;
}

}  // namespace weir::test
