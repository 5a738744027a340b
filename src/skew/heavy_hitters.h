#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weir/metrics.h"

namespace weir {

// Finds the keys with the most weight, in bounded memory and at the cost of one subtraction for
// most calls: Misra-Gries summaries of a sample that thins out as the stream grows. A key's hash
// picks one of many small summaries, so that no sample keeps the writer waiting.
class HeavyHitters {
 public:
  explicit HeavyHitters(std::int64_t max_stride) : max_stride_(max_stride) {}

  // If it is true, call Sample() with the key that the weight belongs to.
  bool Due(std::int64_t weight) { return (countdown_ -= weight) < 0; }
  void Sample(KeyGroup group, std::string_view key);

  // Heaviest first.
  std::vector<HotKey> Top(std::size_t count) const;

 private:
  struct Counter {
    std::string key;
    KeyGroup group = 0;
    std::int64_t seen = 0;    // Since the key was last let in. This is what is reported.
    std::int64_t credit = 0;  // The same, less the weight of strangers. At zero it gives way.
  };

  void Count(KeyGroup group, std::string_view key, std::int64_t weight);

  std::int64_t countdown_ = 0;
  std::int64_t stride_ = 1;  // The weight that one sample stands for.
  const std::int64_t max_stride_;
  std::int64_t samples_at_stride_ = 0;
  std::uint64_t random_ = 1;
  std::vector<Counter> counters_;  // The summaries, one after the other.
};

}  // namespace weir
