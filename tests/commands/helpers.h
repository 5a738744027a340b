#pragma once

#include <string>
#include <string_view>

#include "replay/helpers.h"

namespace weir::test {

inline Words LinesWith(const std::string& text, std::string_view part) {
  Words lines = Split(text, '\n');
  std::erase_if(lines, [&](const std::string& line) { return line.find(part) == line.npos; });
  return lines;
}

// Replaces the first occurrence, which must exist.
inline std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

// What `jq -c .` of version 1.6 makes of lines of JSON: each number becomes the nearest double, in
// its shortest digits, with zeros after them unless it would need over 15.
std::string ThroughDoubles(std::string_view json);

}  // namespace weir::test
