#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/query/sorter.h"
#include "tools/inspect/query/source.h"

namespace weir::query {

enum class Change : std::uint8_t { kAdded, kChanged, kRemoved };
enum class Side : std::uint8_t { kBefore, kAfter };

// What it is that differs. Those from kOperator on belong to no state.
enum class Aspect : std::uint8_t {
  kEntry,
  kOrder,        // Of the entries of a split or union list.
  kDeclaration,  // A state's schemas, TTL and host data.
  kOperator,     // The type and the hash of its keys.
  kUnnamed,      // Flink's raw and coordinator state.
};

struct Difference {
  Change change = Change::kChanged;
  Aspect aspect = Aspect::kEntry;
  DumpEntry entry;  // Has no index, value or filter times.
  // Whether the entry's key group, or for operator state its subtask, is part of what it is.
  bool placed = false;
  std::array<std::string, 2> filter_times;  // By side. Both are empty unless they differ.
};

// Takes differences one after another, each with the JSON of the values that it has.
class DiffSink {
 public:
  virtual ~DiffSink() = default;

  virtual Status Begin(const Difference& difference) = 0;
  // The text of a value may come in pieces. Timers have none.
  virtual Status BeginValue(Side side) = 0;
  virtual Status Continue(std::string_view text) = 0;
  virtual Status End() = 0;

  // A difference whose values are at hand. A side that has none is empty.
  Status Add(Difference difference, std::string_view before, std::string_view after);
};

using EntryCounts = std::map<std::pair<std::string, std::string>, std::uint64_t>;

// Finds all by which jobs that restore from the two would differ. Where an entry is kept counts
// only if a job can tell, so the two may differ in parallelism, in key groups and in who wrote
// them. Returns the number of entries in `before`, by operator and state.
Result<EntryCounts> Diff(Source& before, Source& after, const Scratch& scratch, DiffSink& sink,
                         const Progress& progress = {});

}  // namespace weir::query
