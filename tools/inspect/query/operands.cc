#include "tools/inspect/query/operands.h"

#include <algorithm>

#include "base/error.h"

namespace weir::query {
namespace {

// Takes a value in double quotes from the front of `text`. False if it does not end properly.
bool TakeQuoted(std::string_view& text, Spaces spaces, std::string& value) {
  while (true) {
    const std::size_t quote = text.find('"', 1);
    if (quote == std::string_view::npos) return false;
    value += text.substr(1, quote - 1);
    text.remove_prefix(quote + 1);
    if (!text.starts_with('"')) break;
    value += '"';
  }
  if (spaces == Spaces::kTrim) text = WithoutLeadingSpaces(text);
  return text.empty() || text.front() == ',';
}

}  // namespace

std::string_view WithoutLeadingSpaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

std::string_view WithoutTrailingSpaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

Result<std::vector<Operand>> SplitOperands(std::string_view text, Spaces spaces) {
  std::vector<Operand> operands;
  for (std::string_view rest = text;; rest.remove_prefix(1)) {
    if (spaces == Spaces::kTrim) rest = WithoutLeadingSpaces(rest);
    Operand& operand = operands.emplace_back(Operand{.quoted = rest.starts_with('"')});
    if (!operand.quoted) {
      const std::string_view value = rest.substr(0, rest.find(','));
      operand.text = spaces == Spaces::kTrim ? WithoutTrailingSpaces(value) : value;
      rest.remove_prefix(value.size());
    } else if (!TakeQuoted(rest, spaces, operand.text)) {
      return Error(StatusCode::kInvalidArgument,
                   "{}: a value that starts with a double quote must end with one", Quote(text));
    }
    if (rest.empty()) return operands;
  }
}

}  // namespace weir::query
