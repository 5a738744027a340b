#include "tools/input/text.h"

#include <clocale>
#include <cwctype>

#include "base/utf8.h"

namespace weir::input {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool IsSpace(char c) { return c == ' ' || c == '\t' || IsLineEnd(c); }

void SkipSign(std::string_view& text) {
  if (!SkipPrefix(text, "-")) SkipPrefix(text, "+");
}

char32_t Lower(char32_t c) {
  if (c < 0x80) return AsciiLower(static_cast<char>(c));
  // A locale of our own, so that the user's does not change which columns match.
  static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode == nullptr ? c : ::towlower_l(c, unicode);
}

}  // namespace

std::string_view TakeLine(std::string_view& text) {
  // In pieces, lest each line of a text that ends them in CR search all of it for an LF.
  constexpr std::size_t kPieceBytes = 1024;
  std::size_t size = 0;
  for (bool goes_on = true; goes_on;) {
    std::string_view piece = text.substr(size, kPieceBytes);
    piece = piece.substr(0, piece.find('\n'));
    piece = piece.substr(0, piece.find('\r'));
    size += piece.size();
    goes_on = piece.size() == kPieceBytes;
  }
  const std::string_view line = text.substr(0, size);
  text.remove_prefix(line.size());
  SkipPrefix(text, "\r");
  SkipPrefix(text, "\n");
  return line;
}

std::size_t CountLineEnds(std::string_view text) {
  std::size_t count = 0;
  char previous = 0;
  for (const char c : text) {
    if (c == '\r' || (c == '\n' && previous != '\r')) ++count;
    previous = c;
  }
  return count;
}

std::string_view Trim(std::string_view text) {
  while (!text.empty()) {
    if (IsSpace(text.front())) {
      text.remove_prefix(1);
    } else if (IsSpace(text.back())) {
      text.remove_suffix(1);
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else if (!SkipPrefix(text, kNoBreakSpace)) {
      break;
    }
  }
  return text;
}

std::string FoldName(std::string_view name) {
  name = Trim(name);
  std::string folded;
  while (const std::optional<CodePoint> next = FirstCodePoint(name)) {
    AppendUtf8(Lower(next->value), folded);
    name.remove_prefix(next->bytes);
  }
  return folded.append(name);
}

std::string FoldColumnName(std::string_view name) {
  std::string folded = FoldName(name);
  std::erase_if(folded, [](char c) { return c == ' ' || c == '_'; });
  return folded;
}

bool IsNumber(std::string_view text) {
  SkipSign(text);
  std::size_t digits = TakeDigits(text).size();
  if (SkipPrefix(text, ".")) digits += TakeDigits(text).size();
  if (digits == 0) return false;
  if (SkipPrefix(text, "e") || SkipPrefix(text, "E")) {
    SkipSign(text);
    if (TakeDigits(text).empty()) return false;
  }
  return text.empty();
}

bool IsFormula(std::string_view text) {
  while (text.starts_with('\'')) text.remove_prefix(1);
  text = Trim(text);
  if (text.size() < 2) return false;
  if (text[0] == '=' || text[0] == '@') return true;
  return (text[0] == '+' || text[0] == '-') && !IsNumber(text);
}

}  // namespace weir::input
