#pragma once

// Flink's stored entries, decoded. The functions that take an Entry set its state and the members
// that come from the bytes, and fail with kCorruption if the bytes do not fit the types.

#include <string>
#include <string_view>

#include "tools/inspect/flink/entry.h"
#include "tools/inspect/flink/state_stream.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::flink {

Status DecodeKeyedEntry(const StateHeader& header, const KeyedEntry& stored, Entry& entry);

// Calls `visit` once for an element of a list, and once for each pair of a broadcast map.
Status DecodeOperatorElement(const StateHeader& header, const OperatorElement& stored, Entry& entry,
                             FunctionRef<Status()> visit);

// The key as a savepoint stores it. The result may point into `scratch`.
std::string_view JoinedKey(const StateHeader& header, const KeyedEntry& stored,
                           std::string& scratch);

}  // namespace weir::flink
