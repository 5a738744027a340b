#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/model.h"
#include "weir/windows.h"

namespace weir::stress {

using Strings = std::vector<std::string>;

// One instance's clocks, which are the same in both domains.
struct InstanceTime {
  bool has_ended() const { return now == INT64_MAX; }

  void Advance(std::int64_t time);

  std::int64_t now = 0;
  std::int64_t finite = 0;               // `now`, or what it was before the end.
  std::array<std::int64_t, 2> latest{};  // By domain: of all finite times, over all runs.
};

// All that a job's state should hold.
struct World {
  std::size_t OwnerOf(std::string_view key) const;
  InstanceTime& TimeOf(std::string_view key) { return times[OwnerOf(key)]; }

  // Removes what has expired by the clock of its instance.
  void Expire();
  void ChangeTtl(const std::optional<Ttl>& ttl);

  // A restore, with an instance for each of the clocks.
  void Restart(const std::vector<std::int64_t>& clocks);

  std::uint32_t key_groups = 1;
  std::vector<InstanceTime> times = {{}};
  std::int64_t latest_of_earlier_runs = 0;  // Windows that end by then may have fired.

  test::Model keyed;  // Its timers are those in event time, and its clock is the current key's.
  std::set<test::ModelTimer> processing_timers;
  std::map<std::pair<std::string, Window>, std::int64_t> windows;
  std::vector<Strings> split_lists;  // By instance, as the next.
  std::vector<Strings> union_lists;
  std::map<std::string, std::string> broadcast;
};

}  // namespace weir::stress
