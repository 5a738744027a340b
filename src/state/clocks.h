#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "store/row.h"
#include "weir/descriptor.h"

namespace weir {

// One time for each domain.
class ClockTimes {
 public:
  static constexpr std::int64_t kUnset = INT64_MIN;

  std::int64_t operator[](TimeDomain domain) const { return times_[static_cast<int>(domain)]; }

  void Advance(TimeDomain domain, std::int64_t time) {
    times_[static_cast<int>(domain)] = std::max((*this)[domain], time);
  }

  Cutoff CutoffOf(const std::optional<Ttl>& ttl) const {
    return ttl ? Cutoff::At((*this)[ttl->domain], ttl->duration) : Cutoff();
  }

 private:
  std::array<std::int64_t, 2> times_ = {kUnset, kUnset};
};

struct Clocks {
  // The time from which the TTL of a write counts now, or kUnset.
  std::int64_t Stamp(const Ttl& ttl) const {
    // A restored processing time is as old as the snapshot, and would cut lives short.
    if (ttl.domain == TimeDomain::kProcessingTime && host[ttl.domain] == ClockTimes::kUnset) {
      return ClockTimes::kUnset;
    }
    return ttl.domain == TimeDomain::kEventTime ? std::max(event_time, expiry[ttl.domain])
                                                : expiry[ttl.domain];
  }

  ClockTimes host;
  // These also survive a restore. Else what had expired would come back or not, depending on
  // whether compaction had got to it.
  ClockTimes expiry;
  std::int64_t event_time = ClockTimes::kUnset;
};

}  // namespace weir
