#pragma once

#include <vector>

#include "backend/part.h"

namespace weir {

// The part's tables, with what its clocks have expired written into their placements. They then
// show the same entries under any clocks that start again.
std::vector<PlacedTable> TablesWithSettledExpiry(const Part& part);

}  // namespace weir
