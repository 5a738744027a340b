#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace weir {

// When one request, with all its attempts, gives up. Only getting further than every earlier
// attempt puts that off: a slow transfer has time to end, and one that keeps breaking has not.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Deadline(std::chrono::milliseconds span)
      : span_(std::min<std::chrono::milliseconds>(span, kLongest)), end_(Clock::now() + span_) {}

  // One that nothing puts off.
  static Deadline Fixed(std::chrono::milliseconds span) {
    Deadline deadline(span);
    deadline.latest_ = deadline.end_;
    return deadline;
  }

  Clock::duration span() const { return span_; }
  Clock::time_point end() const { return std::min(end_, latest_); }

  // The current attempt has moved this many bytes.
  void Reach(std::uint64_t bytes) {
    if (bytes <= furthest_) return;
    furthest_ = bytes;
    end_ = Clock::now() + span_;
  }

  void Postpone(Clock::duration delay) { end_ += delay; }

  // When to drop an attempt that has been silent since then. Half the span leaves time to try
  // another connection, and an attempt whose bytes still flow is never dropped.
  Clock::time_point EndOfSilence(Clock::time_point since) const {
    return std::clamp(end(), since + span_ / 16, since + span_ / 2);
  }

 private:
  static constexpr std::chrono::years kLongest{10};  // More could overflow the clock.

  Clock::duration span_;
  Clock::time_point end_;
  Clock::time_point latest_ = Clock::time_point::max();
  std::uint64_t furthest_ = 0;
};

}  // namespace weir
