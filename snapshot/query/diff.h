#pragma once

#include <cstdint>
#include <string_view>

#include "snapshot/dump_entry.h"
#include "snapshot/query/sorter.h"
#include "snapshot/query/source.h"

namespace weir::query {

enum class Change : std::uint8_t { kAdded, kChanged, kRemoved };
enum class Side : std::uint8_t { kBefore, kAfter };

// Takes differences one after another, each with the JSON of the values that it has.
class DiffSink {
 public:
  virtual ~DiffSink() = default;

  // The entry has no subtask, key group, index or value.
  virtual Status Begin(Change change, const DumpEntry& entry) = 0;
  // The text of a value may come in pieces. Timers have none.
  virtual Status BeginValue(Side side) = 0;
  virtual Status Continue(std::string_view text) = 0;
  virtual Status End() = 0;
};

// Compares entries as a dump shows them, but ignores where they are kept, so the two may differ in
// parallelism, in key groups and in who wrote them. A split or union list counts as a bag of the
// entries of all instances, and the copies of a broadcast map as one.
Status Diff(Source& before, Source& after, const Scratch& scratch, DiffSink& sink,
            const Progress& progress = {});

}  // namespace weir::query
