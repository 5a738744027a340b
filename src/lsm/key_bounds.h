#pragma once

#include <span>

#include "table/table_info.h"

namespace weir {

// Every snapshot repeats each file's lowest and highest key, and keys may be very long. This cuts
// them down to bounds that still keep the files of a run apart, and within their range.
// REQUIRES: the files ascend, and lie in it.
void ShortenKeyBounds(std::span<TableInfo> run, const KeyRange& range);

}  // namespace weir
