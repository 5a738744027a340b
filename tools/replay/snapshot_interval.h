#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weir/status.h"

namespace weir::tool {

// In the largest unit that fits, as in "90m".
std::string SpellMilliseconds(std::int64_t count);

// One of the two is not zero. Snapshots come at its multiples, counted from the start of the input
// or from 1970, so that a resumed run keeps the beat.
struct SnapshotInterval {
  // "4000" or "10m".
  static Result<SnapshotInterval> Parse(std::string_view text);

  std::string Spell() const;
  std::string Describe() const;  // "4,000 events" or "10m".

  // The first time after this one at which a snapshot is due, or INT64_MAX.
  std::int64_t NextAfter(std::int64_t time) const;

  std::uint64_t events = 0;
  std::int64_t milliseconds = 0;
};

// Finds round intervals that suit a stream, from how many snapshots each would take.
class IntervalSurvey {
 public:
  void NoteLatestTime(std::int64_t time);

  // Up to three, the shortest first. They are durations unless the times are too few or too far
  // apart.
  std::vector<SnapshotInterval> Choose(std::uint64_t events) const;

 private:
  static constexpr std::int64_t kMinute = 60'000;
  static constexpr std::int64_t kHour = 60 * kMinute;
  static constexpr std::int64_t kDay = 24 * kHour;
  static constexpr std::array<std::int64_t, 14> kDurations = {
      1000,      5000, 15'000,   kMinute,  5 * kMinute, 15 * kMinute, kHour,
      6 * kHour, kDay, 3 * kDay, 7 * kDay, 30 * kDay,   90 * kDay,    365 * kDay};

  struct Count {
    std::int64_t next_time = INT64_MIN;
    std::uint64_t snapshots = 0;
  };
  std::array<Count, kDurations.size()> counts_;
};

}  // namespace weir::tool
