#pragma once

// SQL's VARIANT and BITMAP. Either can store one value in many ways, so it is shown along with its
// bytes, as {"variant":...,"stored":{"hex":"..."}}, and is written from those.

#include <string>
#include <string_view>

#include "tools/inspect/flink/json_input.h"
#include "tools/inspect/flink/value.h"

namespace weir::flink {

// As DecodeContent() and ContentOf().
void DecodeShapeless(const DataType& type, std::string_view content, ValueTree& out);
Result<std::string> ShapelessContentOf(const DataType& type, Json json);

}  // namespace weir::flink
