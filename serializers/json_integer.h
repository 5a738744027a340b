#pragma once

// Many programs, jq 1.6 and JavaScript among them, hold each JSON number as a double. Integers that
// they would round are therefore written as strings, as RFC 7493 advises.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

// Whether the text is an integer beyond 2^53 - 1, on either side of zero.
bool IsWideInteger(std::string_view text);

// Appends the decimal digits, and their sign, as a number or else a string.
void AppendJsonInteger(std::string_view digits, std::string& out);
std::string JsonInteger(std::int64_t number);

// Such a program prints some doubles as if they were integers: -0, and those from 2^53 on, whose
// last digits it makes up. Returns the JSON with ".0" after each number that may be one of these,
// so that a float gets its value back and no integer takes a rounded one; or nullopt if none may.
std::optional<std::string> MarkDoubles(std::string_view json);

}  // namespace weir
