#pragma once

// Flink SQL's values, byte for byte as its own writers lay them out: keys are compared and hashed
// as bytes.

#include <cstdint>
#include <string>

#include "tools/inspect/flink/json_input.h"

namespace weir::flink {

// REQUIRES: IsWithinSlot(type)
Result<std::uint64_t> SlotBitsOf(const DataType& type, Json json);

// The reverse of DecodeContent().
Result<std::string> ContentOf(const DataType& type, Json json);

}  // namespace weir::flink
