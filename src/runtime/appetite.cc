#include "runtime/appetite.h"

#include <algorithm>
#include <cmath>

namespace weir {
namespace {

// In budgets of work.
constexpr double kMemoryOfThePast = 2;
constexpr double kLeastPatience = 1.0 / 16;

// As if this many bytes had been watched in vain for a budget of work, so that chance counts less
// and old evidence loses its weight.
constexpr double kSkepticalBytes = 256;

}  // namespace

void Appetite::Record(const Activity& activity, std::uint64_t elapsed) {
  const double horizon = kMemoryOfThePast * budget_;
  const auto work = static_cast<double>(activity.work);
  const auto silence = static_cast<double>(elapsed);
  // A long sleep says little about what follows it.
  const double time = std::min(silence, std::max(work, horizon / 4));
  const double left = std::exp(-time / horizon);
  time_ = left * time_ + time;
  work_ = left * work_ + work;
  watched_ = left * watched_ + static_cast<double>(activity.watched_bytes) * time;
  regretted_work_ = left * regretted_work_ + static_cast<double>(activity.regretted_work);
  longest_silence_ = std::max(silence - work, longest_silence_ * std::exp(-work / budget_));
}

double Appetite::miss_gain() const {
  return regretted_work_ / (watched_ + kSkepticalBytes * budget_);
}

std::uint64_t Appetite::patience() const {
  const double in_turns = std::min(2 * longest_silence_, 4 * kMemoryOfThePast * budget_);
  return static_cast<std::uint64_t>(std::max(kLeastPatience * budget_, in_turns));
}

}  // namespace weir
