#pragma once

#include <string_view>

#include "tools/inspect/flink/value.h"

namespace weir::flink {

// Adds the value of a type that a binary row keeps as a content. False if it is damaged.
[[nodiscard]] bool DecodeContent(const DataType& type, std::string_view content, ValueTree& out);

}  // namespace weir::flink
