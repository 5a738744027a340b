#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <string_view>
#include <vector>

namespace weir::bench {

inline constexpr double kSkewed = 0.99;  // The Zipf exponent of YCSB.
inline constexpr double kUniform = 0;

inline std::uint64_t Scramble(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

// Keys below `keys` whose popularity follows a power law. Popular keys are not neighbours.
class KeyStream {
 public:
  KeyStream(std::size_t keys, double exponent)
      : keys_(keys),
        power_(1 - exponent),
        span_(std::pow(static_cast<double>(keys) + 1, power_) - 1) {}

  std::uint32_t Next() {
    constexpr std::uint64_t kLargePrime = 2'654'435'761;
    const double rank =
        std::pow(1 + span_ * std::generate_canonical<double, 53>(random_), 1 / power_);
    return static_cast<std::uint32_t>((static_cast<std::uint64_t>(rank) - 1) * kLargePrime % keys_);
  }

  // Made ahead, so that making them is not measured.
  std::vector<std::uint32_t> Take(std::size_t count) {
    std::vector<std::uint32_t> taken(count);
    for (std::uint32_t& key : taken) key = Next();
    return taken;
  }

 private:
  std::size_t keys_;
  double power_;
  double span_;
  std::mt19937_64 random_{42};
};

// 64 bytes, of which half do not compress.
struct Record {
  static Record For(std::uint64_t key) {
    Record record;
    for (std::size_t i = 1; i <= 4; ++i) record.words[i] = Scramble(4 * key + i);
    return record;
  }
  static Record From(std::string_view bytes) {
    Record record;
    std::memcpy(record.words.data(), bytes.data(), sizeof record.words);
    return record;
  }

  std::uint64_t& count() { return words[0]; }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words.data()), sizeof words};
  }

  std::array<std::uint64_t, 8> words = {};
};

// What a record and its key take in Weir's memory, with their part of the index and of a drain.
inline constexpr std::size_t kBytesPerRecord = 134;

inline std::string_view BytesOf(const std::uint64_t& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline std::uint64_t NumberIn(std::string_view bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

}  // namespace weir::bench
