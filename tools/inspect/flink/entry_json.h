#pragma once

// Flink's stored entries as dump entries. These set the members that come from the bytes, and fail
// with kCorruption if the bytes do not fit the types.

#include <string_view>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/flink/state_header.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::flink {

// `key` is without its key group.
Status DecodeKeyedEntry(const DataType& key_type, const StateInfo& state, std::string_view key,
                        std::string_view value, DumpEntry& entry);

// Calls `visit` once for an element of a list, and once for each pair of a broadcast map.
Status DecodeOperatorElement(const StateInfo& state, std::string_view bytes, DumpEntry& entry,
                             FunctionRef<Status(const DumpEntry&)> visit);

}  // namespace weir::flink
