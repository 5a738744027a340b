#pragma once

// A job that has run for long: a large quiet state beside a feed, sessions, a join's buffers,
// buffered windows and ids with a TTL, through 300 snapshots and three rescales.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bench/lifetime/store.h"

namespace weir::bench::lifetime {

struct Interval {
  Bytes bytes;
  double cpu_seconds = 0;
};

struct Life {
  std::string name;
  std::vector<Interval> intervals;  // One for each snapshot. The first also loads the state.
  std::uint64_t live_bytes = 0;     // In the end, when compacted.
  std::uint64_t checksum = 0;       // Of all that the job read.
};

// With `filtered`, the feed drops the updates that change nothing, which are four in five.
Life Live(std::string name, std::unique_ptr<Store> (*open)(const Setup&), bool filtered);

}  // namespace weir::bench::lifetime
