#include "tools/replay/snapshot_interval.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "tools/common/flags.h"
#include "tools/common/units.h"
#include "tools/input/arguments.h"

namespace weir::tool {
namespace {

struct Candidate {
  SnapshotInterval interval;
  std::uint64_t snapshots;
};

// Each has at most a third of the snapshots of the one before. `candidates` rise.
std::vector<SnapshotInterval> Spread(const std::vector<Candidate>& candidates,
                                     std::uint64_t most_snapshots) {
  constexpr std::size_t kMostIntervals = 3;
  std::vector<SnapshotInterval> chosen;
  std::uint64_t previous = 0;
  for (const auto& [interval, snapshots] : candidates) {
    if (snapshots == previous && !chosen.empty()) {
      chosen.back() = interval;  // A stream in bursts gives many intervals the same snapshots.
    } else if (snapshots > 1 && snapshots <= most_snapshots && chosen.size() < kMostIntervals) {
      chosen.push_back(interval);
      previous = snapshots;
      most_snapshots = snapshots / 3;
    }
  }
  return chosen;
}

}  // namespace

std::string SpellMilliseconds(std::int64_t count) {
  constexpr std::array<std::pair<std::int64_t, char>, 4> kUnits = {
      {{86'400'000, 'd'}, {3'600'000, 'h'}, {60'000, 'm'}, {1000, 's'}}};
  for (const auto& [length, unit] : kUnits) {
    if (count % length == 0) return std::to_string(count / length) + unit;
  }
  return std::to_string(count) + "ms";
}

Result<SnapshotInterval> SnapshotInterval::Parse(std::string_view text) {
  const Result<std::uint64_t> events = ParseNumber(text, 1, UINT64_MAX);
  if (events.ok()) return SnapshotInterval{.events = *events};
  const auto duration = input::ParseDuration(text);
  if (duration.ok() && duration->count() > 0)
    return SnapshotInterval{.milliseconds = duration->count()};
  return Error(StatusCode::kInvalidArgument,
               "{} is neither a whole number of events from 1 on, nor a duration such as 10m",
               Quote(text));
}

std::string SnapshotInterval::Spell() const {
  return events > 0 ? std::to_string(events) : SpellMilliseconds(milliseconds);
}

std::string SnapshotInterval::Describe() const {
  return events > 0 ? FormatCount(events, "event") : Spell();
}

std::int64_t SnapshotInterval::NextAfter(std::int64_t time) const {
  if (milliseconds == 0) return INT64_MAX;
  return time - (time % milliseconds + milliseconds) % milliseconds + milliseconds;
}

void IntervalSurvey::NoteLatestTime(std::int64_t time) {
  // All durations are multiples of the first.
  if (time < counts_.front().next_time) return;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    if (time < counts_[i].next_time) continue;
    counts_[i].next_time = SnapshotInterval{.milliseconds = kDurations[i]}.NextAfter(time);
    ++counts_[i].snapshots;
  }
}

std::vector<SnapshotInterval> IntervalSurvey::Choose(std::uint64_t events) const {
  // More would take long, and small snapshots measure only the overhead of their files.
  const std::uint64_t most_snapshots = std::clamp<std::uint64_t>(events / 200, 20, 200);
  std::vector<Candidate> candidates;
  candidates.reserve(counts_.size());
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    candidates.push_back({{.milliseconds = kDurations[i]}, counts_[i].snapshots});
  }
  std::vector<SnapshotInterval> durations = Spread(candidates, most_snapshots);
  if (durations.size() > 1) return durations;
  candidates.clear();
  for (std::uint64_t power = 100; power < events; power *= 10) {
    for (const std::uint64_t count : {power, 2 * power, 5 * power}) {
      candidates.push_back({{.events = count}, (events + count - 1) / count});
    }
  }
  return Spread(candidates, most_snapshots);
}

}  // namespace weir::tool
