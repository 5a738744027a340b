#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weir::input {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }
constexpr char AsciiLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

// Removes `prefix` if `text` starts with it.
constexpr bool SkipPrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Removes and returns the digits that `text` starts with.
constexpr std::string_view TakeDigits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && IsDigit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

// Removes the first line and its LF, CRLF or CR from `text`, and returns the line.
std::string_view TakeLine(std::string_view& text);

// CRLF counts as one.
std::size_t CountLineEnds(std::string_view text);

// Without the spaces, no-break spaces, tabs and line ends around it.
std::string_view Trim(std::string_view text);

// Trimmed and in lower case, in any script.
std::string FoldName(std::string_view name);

// The same without spaces and underscores, so that "Unit Price" is "unit_price" and "unitPrice".
std::string FoldColumnName(std::string_view name);

// Whether all of `text` is a decimal number such as -5, .5 or +1.5e3.
bool IsNumber(std::string_view text);

// Whether a spreadsheet would run `text`, less any apostrophes that it starts with, as a formula.
bool IsFormula(std::string_view text);

}  // namespace weir::input
