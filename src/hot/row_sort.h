#pragma once

#include <deque>

#include "hot/hot_row.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

// Visits entries with distinct keys in key order, until `visit` fails. Each stretch is visited as
// soon as it is sorted, while its entries are still in the processor's cache.
Status VisitInKeyOrder(const std::deque<HotRow*>& entries,
                       FunctionRef<Status(const HotRow&)> visit);

}  // namespace weir
