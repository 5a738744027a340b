#pragma once

#include <deque>

#include "hot/hot_row.h"
#include "lsm/generation.h"

namespace weir {

// Hands over entries with distinct keys, in key order within each batch. Each stretch is visited as
// soon as it is sorted, while its entries are still in the processor's cache.
Status WriteInKeyOrder(const std::deque<HotRow*>& entries, const Batches& batches);

}  // namespace weir
