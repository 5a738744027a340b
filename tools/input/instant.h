#pragma once

#include <compare>
#include <cstdint>

namespace weir::input {

// A time as precise as its text, down to nanoseconds. One count of those would end in 2262.
struct Instant {
  static constexpr std::int32_t kNanosecondsPerMillisecond = 1'000'000;

  std::int64_t milliseconds = 0;  // Since 1970, rounded down.
  std::int32_t nanoseconds = 0;   // What that leaves.

  friend auto operator<=>(const Instant&, const Instant&) = default;
};

}  // namespace weir::input
