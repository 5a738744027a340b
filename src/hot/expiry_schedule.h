#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>

#include "table/row_rules.h"

namespace weir {

// When to go through memory for expired rows. Left alone, they would fill the budget, be sorted by
// a drain, and push out live rows. Rounds are spaced in work, so that they cost each operation a
// little, and further apart while they find little. Growth brings the next one forward.
class ExpirySchedule {
 public:
  using Cutoffs = std::map<StateId, Cutoff>;

  // Whether to ask for the cutoffs, and offer them to Begin().
  bool IsDue(std::uint64_t work, std::size_t used_bytes) {
    work_ += work;
    const bool has_grown = used_bytes > least_used_ + least_used_ / 2;
    least_used_ = std::min(least_used_, used_bytes);
    return work_ >= std::max(kMinWork, used_bytes / 4) * (has_grown ? 1 : spacing_);
  }

  // Starts a round, unless nothing can have expired since the last.
  void Begin(const Cutoffs& cutoffs, std::size_t used_bytes) {
    work_ = 0;
    least_used_ = used_bytes;
    is_running_ = std::ranges::any_of(cutoffs, [&](const auto& state) {
      const auto last = cutoffs_.find(state.first);
      return state.second.first_live >
             (last != cutoffs_.end() ? last->second : Cutoff()).first_live;
    });
    if (!is_running_) return;
    cutoffs_ = cutoffs;
    to_visit_ = static_cast<std::int64_t>(used_bytes);
    worth_finding_ = to_visit_ / 16;
  }

  void Advance(std::size_t visited_bytes, std::size_t expired_bytes) {
    to_visit_ -= static_cast<std::int64_t>(std::max<std::size_t>(visited_bytes, kMinWork / 16));
    worth_finding_ -= static_cast<std::int64_t>(expired_bytes);
    if (to_visit_ > 0) return;
    is_running_ = false;
    spacing_ = worth_finding_ < 0 ? 1 : std::min(2 * spacing_, kMaxSpacing);
  }

  bool is_running() const { return is_running_; }

 private:
  static constexpr std::size_t kMinWork = 64 << 10;
  static constexpr std::uint64_t kMaxSpacing = 32;

  bool is_running_ = false;
  std::uint64_t work_ = 0;
  std::uint64_t spacing_ = 1;
  std::size_t least_used_ = 0;  // Since the last round began.
  Cutoffs cutoffs_;
  std::int64_t to_visit_ = 0;
  std::int64_t worth_finding_ = 0;
};

}  // namespace weir
