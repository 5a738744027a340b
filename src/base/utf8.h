#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

struct CodePoint {
  char32_t value;
  std::size_t bytes;
};

// The character that `text` starts with, or nullopt if it does not start with valid UTF-8.
std::optional<CodePoint> FirstCodePoint(std::string_view text);

bool IsValidUtf8(std::string_view text);

void AppendUtf8(char32_t code_point, std::string& out);

}  // namespace weir
