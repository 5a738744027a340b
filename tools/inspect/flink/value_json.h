#pragma once

// Flink's serialized values as JSON. docs/flink-savepoints.md gives the mapping.

#include <string>
#include <string_view>

#include "tools/inspect/flink/data_type.h"

namespace weir::flink {

enum class Outcome {
  kDecoded,
  kOpaque,  // Some part is opaque, so the value's end is not known.
  kDamaged,
};

// Removes one value from the front of `in`. Changes neither argument unless it is decoded.
Outcome TakeAsJson(const DataType& type, std::string_view& in, std::string& out);

// Appends the one value that `bytes` hold. An opaque part is hex if nothing follows it; otherwise
// the whole value is. False if the bytes are damaged.
[[nodiscard]] bool AppendAsJson(const DataType& type, std::string_view bytes, std::string& out);

}  // namespace weir::flink
