#pragma once

#include <cstdint>
#include <set>
#include <stop_token>
#include <vector>

#include "lsm/run_writer.h"
#include "lsm/table_set.h"

namespace weir {

// The rows of some states and keys, in the runs from `oldest` to `newest`, become one run.
struct Merge {
  bool Takes(const TableRef& ref) const;
  bool IsAboutStatesOf(const TableRef& ref) const;

  Family family = Family::kRows;
  std::vector<StateId> states;  // Ascending.
  KeyRange keys;
  std::uint64_t oldest = 0;
  std::uint64_t newest = 0;
  // Reads the newer runs too, to leave out what they have overwritten. They stay as they are.
  bool sifts = false;
  // The value files whose live values move to new ones.
  std::set<ContentHash> emptied;
  double bytes_to_write = 0;  // An estimate.
};

// It may have to widen the merge's keys, to the end of a scope that is cleared.
Result<WrittenRun> WriteMerged(const TableSet& tables, Merge& merge, const RowRules& rules,
                               const TableHome& home, const std::stop_token& stop);

// `tables` may have gained runs since the merge began, and `fired_since` has their floors.
std::vector<TableRef> ReplaceMerged(const TableSet& tables, const Merge& merge,
                                    const WrittenRun& output, const Floors& fired_since);

}  // namespace weir
