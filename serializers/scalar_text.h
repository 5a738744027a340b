#pragma once

// Scalars as people write them, on a command line or in JSON.

#include <string>
#include <string_view>

#include "serializers/type.h"

namespace weir {

// Two lower-case digits for each byte.
void AppendHex(std::string_view bytes, std::string& out);

// Appends the bytes that `hex` spells, in either letter case. False if it is not pairs of digits.
[[nodiscard]] bool ParseHex(std::string_view hex, std::string& out);

// Appends text that ParseScalar() turns back into the same bytes. It is also a JSON value, except
// for a float that is not finite, and then the result is false.
// REQUIRES: IsFixed(kind), and `encoded` is a valid value of the kind.
bool AppendFixedAsText(TypeKind kind, std::string_view encoded, std::string& out);

// Appends the top-level encoding of: true or false; a decimal number, Infinity or NaN; a string as
// it is; bytes in hex. Fails with kInvalidArgument. REQUIRES: IsScalar(kind)
Status ParseScalar(TypeKind kind, std::string_view text, std::string& out);

}  // namespace weir
