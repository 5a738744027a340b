#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "table/row.h"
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

  void Advance(const ClockTimes& other) {
    for (const TimeDomain domain : {TimeDomain::kEventTime, TimeDomain::kProcessingTime}) {
      Advance(domain, other[domain]);
    }
  }

  Cutoff CutoffOf(const std::optional<Ttl>& ttl) const {
    return ttl ? Cutoff::At((*this)[ttl->domain], ttl->duration) : Cutoff();
  }

 private:
  std::array<std::int64_t, 2> times_ = {kUnset, kUnset};
};

struct Clocks {
  void Advance(TimeDomain domain, std::int64_t time) {
    host.Advance(domain, time);
    if (!host_checks_expiry) expiry.Advance(domain, time);
    if (time != kEndOfTime) latest_finite.Advance(domain, time);
  }

  void SetEventTime(std::int64_t time) {
    event_time = time;
    if (time != kEndOfTime) latest_finite.Advance(TimeDomain::kEventTime, time);
  }

  // The time from which the TTL of a write counts now, or kUnset.
  std::int64_t Stamp(const Ttl& ttl) const {
    return ttl.domain == TimeDomain::kEventTime ? std::max(event_time, host[ttl.domain])
                                                : host[ttl.domain];
  }

  bool host_checks_expiry = false;
  ClockTimes host;
  ClockTimes expiry;  // By which reads hide entries: the host's, unless it checks that itself.
  // Over all runs of the job. No stamp is later, except those at the end of time.
  ClockTimes latest_finite;
  std::int64_t event_time = ClockTimes::kUnset;
};

}  // namespace weir
