#pragma once

#include "tools/inspect/query/sorter.h"
#include "tools/inspect/query/summary.h"

namespace weir::query {

// Reads all keyed state, and adds to the source's summary how many keys are alive and which are the
// largest. A key's entries lie apart, in each state and queue, so they are sorted in the scratch.
Status CountKeys(Source& source, const Scratch& scratch, Summary& summary);

}  // namespace weir::query
