#pragma once

// What Flink's serializers write, as values.

#include <string_view>

#include "tools/inspect/flink/value.h"
#include "weir/function_ref.h"

namespace weir::flink {

enum class Outcome {
  kDecoded,
  kOpaque,  // Some part is opaque, so the value's end is not known.
  kDamaged,
};

// Moves one value from the front of `in` to `out`. Unless it is decoded, `in` stays as it is and
// `out` has to be cleared.
Outcome TakeValue(const DataType& type, std::string_view& in, ValueTree& out);

// Replaces `out` with the one value that `bytes` hold. An opaque part stays undecoded if nothing
// follows it; otherwise the whole value does. False if the bytes are damaged.
[[nodiscard]] bool DecodeValue(const DataType& type, std::string_view bytes, ValueTree& out);

// The same for a part of a larger value: it keeps what `out` has.
[[nodiscard]] bool AddValue(const DataType& type, std::string_view bytes, ValueTree& out);

// Decodes the elements of a keyed list into `scratch`, one at a time, until `visit` returns false.
Outcome DecodeElements(const DataType& element, std::string_view list, ValueTree& scratch,
                       FunctionRef<bool(Value)> visit);

}  // namespace weir::flink
