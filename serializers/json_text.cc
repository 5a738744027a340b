#include "serializers/json_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/utf8.h"
#include "serializers/scalar_text.h"
#include "weir/serializer.h"

namespace weir {
namespace {

bool IsPlainAscii(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

bool IsUnsafeToShow(char32_t c) {
  const bool direction_mark = c == 0x061C || c == 0x200E || c == 0x200F;
  const bool separator_or_override = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return c <= 0x9F || direction_mark || separator_or_override;
}

// REQUIRES: the character is not plain ASCII.
void AppendCharacter(char32_t c, std::string& out) {
  constexpr std::u32string_view kShortEscapes = U"\"\\\n\r\t";
  if (const std::size_t at = kShortEscapes.find(c); at != std::u32string_view::npos) {
    out += {'\\', "\"\\nrt"[at]};
  } else if (IsUnsafeToShow(c)) {
    out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c));
  } else {
    AppendUtf8(c, out);
  }
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& out) {
  const std::size_t start = out.size();
  out += '"';
  for (std::string_view rest = text;;) {
    const std::string_view plain(rest.begin(), std::ranges::find_if_not(rest, IsPlainAscii));
    out += plain;
    rest.remove_prefix(plain.size());
    if (rest.empty()) break;
    const std::optional<CodePoint> next = FirstCodePoint(rest);
    if (!next) {
      out.resize(start);
      return AppendJsonHex(text, out);
    }
    AppendCharacter(next->value, out);
    rest.remove_prefix(next->bytes);
  }
  out += '"';
}

void AppendJsonHex(std::string_view bytes, std::string& out) {
  out += R"({"hex":")";
  AppendHex(bytes, out);
  out += R"("})";
}

std::string_view JsonKeyOf(std::string_view name, std::string& scratch) {
  const bool looks_spelled = name.starts_with('"') && name.find("\\x") != std::string_view::npos;
  if (!looks_spelled && IsValidUtf8(name)) return name;
  scratch = detail::SpellFieldName(name);
  return scratch;
}

}  // namespace weir
