#pragma once

// The reverse of value_decoder.h.

#include <simdjson.h>

#include <string>

#include "tools/inspect/flink/data_type.h"
#include "weir/status.h"

namespace weir::flink {

// Appends what the type's serializer writes for the value, which is JSON as a dump shows it. Fails
// with kInvalidArgument, naming the field and the cause, and then appends nothing.
Status EncodeValue(const DataType& type, simdjson::dom::element json, std::string& out);

}  // namespace weir::flink
