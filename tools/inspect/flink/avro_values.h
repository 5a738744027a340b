#pragma once

// Values of Flink's AvroSerializer.

#include <string>
#include <string_view>

#include "tools/inspect/flink/json_input.h"
#include "tools/inspect/flink/value_decoder.h"

namespace weir::flink {

// Opaque if the schema cannot be read.
DataType AvroType(std::string schema);

// Much as TakeValue() and EncodeValue().
Outcome TakeAvro(const AvroSchema& schema, std::string_view& in, ValueTree& out);
Status EncodeAvro(const AvroSchema& schema, Json json, std::string& out);

}  // namespace weir::flink
