#pragma once

// Bounds are worked out in 128 bits, where no sum of a few times and durations overflows.

#include <algorithm>
#include <cstdint>

#include "weir/windows.h"

namespace weir {

using WideTime = __int128_t;

inline std::int64_t Clamp(WideTime time) {
  return static_cast<std::int64_t>(std::clamp<WideTime>(time, INT64_MIN, INT64_MAX));
}

// The greatest multiple of `step` that is not after `time`.
inline WideTime AlignDown(std::int64_t time, std::int64_t step) {
  const std::int64_t rest = time % step;
  return WideTime{time} - (rest < 0 ? rest + step : rest);
}

inline Window WindowAt(WideTime start, std::int64_t size) {
  return {Clamp(start), Clamp(start + size)};
}

// Undoes WindowAt(), which cuts off one bound at most.
inline WideTime StartOf(Window window, std::int64_t size) {
  return window.start == INT64_MIN ? WideTime{window.end} - size : window.start;
}

// When the window gives its result. The final watermark reaches even one that ends after it.
inline std::int64_t DueTime(WideTime start, std::int64_t size) { return Clamp(start + size - 1); }

}  // namespace weir
