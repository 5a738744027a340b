#include "serializers/json_integer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "serializers/decimal.h"

namespace weir {
namespace {

constexpr std::string_view kLargestExact = "9007199254740991";

// Whether the text has the value of the shortest digits that stand for some double.
bool SpellsADouble(std::string_view integer) {
  const std::optional<Decimal> number = Decimal::Parse(integer);
  if (!number) return false;
  std::array<char, 32> text;
  const char* end = std::to_chars(text.data(), text.data() + text.size(), number->ToDouble(),
                                  std::chars_format::scientific)
                        .ptr;
  return Decimal::Parse({text.data(), end}) == number;
}

// The end of the string that starts at `quote`.
std::size_t EndOfString(std::string_view json, std::size_t quote) {
  std::size_t at = quote + 1;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return at + 1;
}

}  // namespace

bool IsWideInteger(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::pair(text.size(), text) > std::pair(kLargestExact.size(), kLargestExact) &&
         text.front() != '0' &&
         std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

void AppendJsonInteger(std::string_view digits, std::string& out) {
  const std::string_view quote = IsWideInteger(digits) ? "\"" : "";
  out.append(quote).append(digits).append(quote);
}

std::string JsonInteger(std::int64_t number) {
  std::string json;
  AppendJsonInteger(std::to_string(number), json);
  return json;
}

std::optional<std::string> MarkDoubles(std::string_view json) {
  std::string marked;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < json.size();) {
    if (json[at] == '"') {
      at = EndOfString(json, at);
    } else if (json[at] != '-' && (json[at] < '0' || json[at] > '9')) {
      ++at;
    } else {
      const std::string_view number = json.substr(at, json.find_first_of(",]} \t", at) - at);
      at += number.size();
      if (number != "-0" && !(IsWideInteger(number) && SpellsADouble(number))) continue;
      marked.append(json.substr(copied, at - copied)).append(".0");
      copied = at;
    }
  }
  if (copied == 0) return std::nullopt;
  return marked.append(json.substr(copied));
}

}  // namespace weir
