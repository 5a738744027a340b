#pragma once

#include <deque>
#include <optional>

#include "hot/hot_row.h"
#include "lsm/generation.h"

namespace weir {

// Hands over entries with distinct keys, in key order within each batch. Each stretch is visited as
// soon as it is sorted, while its entries are still in the processor's cache. Each entry also gets
// `new_era`, which spares a pass of its own.
Status WriteInKeyOrder(const std::deque<HotRow*>& entries, const StateNumbers& states,
                       std::optional<Era> new_era, const Batches& batches);

}  // namespace weir
