#pragma once

// Sizes of what a part shows of its files, from the description alone.

#include <span>

#include "backend/part.h"
#include "weir/function_ref.h"

namespace weir::query {

// One state of a file, in some groups. Its sizes assume that each group has the same mix of states.
struct ShownRows {
  double RowsIn(KeyGroupRange range) const {
    return file.ShareOf(range.Intersect(groups)) * static_cast<double>(state.rows);
  }
  // Before compression.
  double BytesIn(KeyGroupRange range) const {
    return file.ShareOf(range.Intersect(groups)) * static_cast<double>(state.bytes);
  }

  const TableInfo& file;
  const StateStats& state;
  KeyGroupRange groups;
};

// Compaction leaves several placements of a file in one group. No rows are visited twice.
void ForEachShown(std::span<const PlacedTable> tables, FunctionRef<void(const ShownRows&)> visit);

}  // namespace weir::query
