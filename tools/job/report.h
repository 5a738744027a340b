#pragma once

// Measurements as tables for people and as JSON.

#include <span>
#include <string>
#include <vector>

#include "tools/common/json_writer.h"
#include "tools/job/measurement.h"

namespace weir::tool {

// One of several runs over the same events.
struct ComparedRun {
  std::string filter;          // "none" if it had none.
  bool write_through = false;  // On RocksDB.
  Measurement measurement;
};

// Some of those runs again, with snapshots at an interval.
struct ComparedInterval {
  std::string flag;   // "1h" or "5000"
  std::string label;  // "1h" or "5,000 events"
  std::vector<ComparedRun> runs;
};

std::string FormatRun(const Measurement& run);

// Fails unless each run on RocksDB has the results of that on Weir with the same filter.
Status CheckSameResults(std::span<const ComparedRun> runs);

// Side by side, and then what the filter and what Weir save, at each interval if there are any.
// REQUIRES: CheckSameResults() passed.
std::string FormatComparison(std::span<const ComparedRun> runs,
                             std::span<const ComparedInterval> intervals = {});

// Adds the run's fields to an open object.
void WriteRun(const ComparedRun& run, JsonWriter& json);
// Adds the fields "intervals" and "compare".
void WriteComparison(std::span<const ComparedRun> runs, std::span<const ComparedInterval> intervals,
                     JsonWriter& json);

}  // namespace weir::tool
