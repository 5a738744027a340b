#pragma once

// Encoded values as JSON and back, with nothing lost. docs/serializers.md gives the mapping.

#include <string>
#include <string_view>

#include "serializers/type.h"

namespace simdjson::dom {
class element;  // NOLINT(readability-identifier-naming)
}  // namespace simdjson::dom

namespace weir {

// Appends a top-level value as JSON on one line. Fails with kCorruption, and appends nothing, if
// the bytes are not a value of the type.
Status AppendAsJson(const Type& type, std::string_view encoded, std::string& out);

// Appends the top-level encoding. Fails with kInvalidArgument, and appends nothing, if the JSON
// does not fit the type; the message names the field.
Status EncodeFromJson(const Type& type, const simdjson::dom::element& json, std::string& out);

}  // namespace weir
