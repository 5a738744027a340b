#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tools/inspect/query/diff.h"

namespace weir::query {

// Compares operator state, in memory, by what a restore hands to each instance:
//
//   split      each instance's own list; at another parallelism, all entries in any order
//   union      the lists of all instances, one after another
//   broadcast  for instance i of either side, copy i modulo their number
class UnkeyedDiff {
 public:
  // Both must outlive this.
  UnkeyedDiff(const Source& before, const Source& after) : sources_{&before, &after} {}

  // The entries of a list must come in their order.
  void Add(Side side, const DumpEntry& entry);

  // Also counts the entries of the earlier side, with the copies of a broadcast map as one.
  Status Compare(DiffSink& sink, EntryCounts& counts) const;

 private:
  struct Share {
    std::vector<std::string> list;
    std::map<std::string, std::string> map;
  };
  using Shares = std::map<std::uint32_t, Share>;  // By subtask.

  Status CompareLists(const DumpEntry& state, const std::array<Shares, 2>& sides,
                      DiffSink& sink) const;
  Status CompareBroadcast(const DumpEntry& state, const std::array<Shares, 2>& sides,
                          DiffSink& sink) const;

  std::array<const Source*, 2> sources_;
  std::map<std::tuple<std::string, std::string, EntryKind>, std::array<Shares, 2>> states_;
};

}  // namespace weir::query
