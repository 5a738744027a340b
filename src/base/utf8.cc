#include "base/utf8.h"

#include <array>
#include <bit>

namespace weir {

std::optional<CodePoint> FirstCodePoint(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return CodePoint{lead, 1};

  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes < 2 || bytes > 4 || bytes > text.size()) return std::nullopt;
  char32_t value = lead & (0x7FU >> bytes);
  for (std::size_t i = 1; i < bytes; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0) != 0x80) return std::nullopt;
    value = value << 6 | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < kSmallestOfLength[bytes] || value > 0x10FFFF || surrogate) return std::nullopt;
  return CodePoint{value, bytes};
}

bool IsValidUtf8(std::string_view text) {
  while (const std::optional<CodePoint> next = FirstCodePoint(text))
    text.remove_prefix(next->bytes);
  return text.empty();
}

void AppendUtf8(char32_t code_point, std::string& out) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  int continuations = 3;
  if (code_point < 0x10000) continuations = code_point < 0x800 ? 1 : 2;
  out += static_cast<char>(0xFF80U >> continuations | code_point >> (6 * continuations));
  while (continuations-- > 0) {
    out += static_cast<char>(0x80U | (code_point >> (6 * continuations) & 0x3FU));
  }
}

}  // namespace weir
