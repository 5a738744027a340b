#pragma once

#include <span>

#include "table/table_info.h"

namespace weir {

// Every snapshot repeats each file's lowest and highest key, and keys may be very long. This cuts
// them down to bounds that still keep the files of a run apart. REQUIRES: the files ascend.
void ShortenKeyBounds(std::span<TableInfo> run);

}  // namespace weir
