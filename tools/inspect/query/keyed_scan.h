#pragma once

#include <vector>

#include "tools/inspect/query/scan.h"
#include "tools/inspect/query/selector.h"

namespace weir::query {

struct WantedState {
  Selector selector;
  KeyGroupRange groups;
  bool has_filter_times = false;
};

// The accepted entries of one part, first rows and then timers, each in the order of stored keys.
//
// With `prune`, only files that may hold an accepted row are merged. The newest version of a key is
// in one of them if it is accepted, so nothing is missed. But what they show may have been
// overwritten or deleted in a skipped file, so each hit is looked up in those that are newer.
Status ScanKeyedState(const Part& part, const TableSet& tables, std::vector<WantedState> states,
                      bool prune, EntrySink& sink);

}  // namespace weir::query
