#pragma once

// Decides which files to merge. Large state is judged in slices of key groups, so that no merge
// takes long, needs much spare disk, or makes the next snapshot large.

#include <cstdint>
#include <optional>
#include <vector>

#include "lsm/table_set.h"
#include "table/row_rules.h"

namespace weir {

// The runs from `oldest` to `newest`, as far as they lie in `groups`, become one.
struct Merge {
  bool Takes(const TableRef& ref) const {
    return ref.info().family == family && ref.placement.sequence >= oldest &&
           ref.placement.sequence <= newest && !ref.placement.visible.Intersect(groups).empty();
  }

  Family family = Family::kRows;
  KeyGroupRange groups;
  std::uint64_t oldest = 0;
  std::uint64_t newest = 0;
  bool reaches_bottom = false;
};

class CompactionPlan {
 public:
  CompactionPlan(const TableSet& tables, const RowRules& rules, KeyGroupRange groups,
                 std::uint64_t slice_bytes);

  // The most runs that any slice has. Those of timers count for less.
  std::size_t depth() const;

  // The merge that is needed most: of runs of similar size, or else of a slice that is largely
  // deleted, expired, fired or foreign.
  std::optional<Merge> Next() const;

  // One merge of everything for each slice.
  std::vector<Merge> Everything() const;

 private:
  struct RunSize {
    std::uint64_t sequence;
    double bytes;
  };
  struct Slice {
    Merge MergeOf(std::size_t first, std::size_t count) const;
    std::optional<Merge> SimilarRuns() const;

    Family family;
    KeyGroupRange groups;
    std::vector<RunSize> runs;  // Newest first.
    double waste = 0;           // From 0 to about 1.
  };

  std::vector<Slice> slices_;
};

}  // namespace weir
