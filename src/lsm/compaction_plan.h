#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lsm/compaction.h"
#include "lsm/lanes.h"

namespace weir {

struct CompactionSizes {
  // Of the table files in one merge. It bounds its time, the spare disk, and the next upload.
  std::uint64_t slice_bytes = std::uint64_t{256} << 20;
  std::uint64_t max_file_bytes = 0;
  std::uint64_t room_for_filters = 0;  // In the cache.
  // Of the values that a merge of runs moves along the way.
  std::uint64_t max_moved_bytes = UINT64_MAX;
};

// Decides what is worth rewriting. It must not outlive its arguments.
class CompactionPlan {
 public:
  CompactionPlan(const TableSet& tables, const Survey& survey, const RowRules& rules,
                 KeyGroupRange groups, CompactionSizes sizes);

  // Merges runs, so that a look-up has fewer to ask.
  std::optional<Merge> ForDepth() const;
  // Rewrites what is left of the files with the most garbage.
  std::optional<Merge> ForSpace() const;
  // One merge of all runs for each slice of each lane.
  std::vector<Merge> Everything() const;

 private:
  struct RunSize {
    std::uint64_t sequence = 0;
    double bytes = 0;
    double unfiltered_bytes = 0;  // In files whose filters do not fit in the cache.
  };
  struct Slice {
    const Lane* lane;
    KeyRange keys;
    std::vector<const Holding*> holdings;
    std::vector<RunSize> runs;  // Newest first.
  };

  void AddSlices(const Lane& lane, KeyRange keys, const std::vector<const Holding*>& holdings);
  std::optional<std::string> MiddleOf(const Slice& slice) const;
  std::optional<Merge> SimilarRuns(const Slice& slice) const;
  std::optional<Merge> UnfilteredRuns(const Slice& slice) const;
  Merge MergeOf(const Slice& slice, std::size_t first, std::size_t count) const;

  bool IsWorthEmptying(const StoredFile& value_file, const Holding& holding) const;
  double Yield(const Holding& holding) const;
  Merge SieveAround(const Lane& lane, std::size_t worst) const;

  const Survey& survey_;
  const CompactionSizes sizes_;
  const Lanes lanes_;
  std::vector<Slice> slices_;
};

}  // namespace weir
