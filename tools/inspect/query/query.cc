#include "tools/inspect/query/query.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "serializers/decimal.h"

namespace weir::query {
namespace {

struct Operator {
  std::string_view spelling;
  Comparison comparison;
};

// Longer spellings first.
constexpr std::array<Operator, 6> kOperators = {{{"<=", Comparison::kLessOrEqual},
                                                 {">=", Comparison::kGreaterOrEqual},
                                                 {"==", Comparison::kEqual},
                                                 {"=", Comparison::kEqual},
                                                 {"<", Comparison::kLess},
                                                 {">", Comparison::kGreater}}};

// Where the operator starts. A field's name may hold one between double quotes.
std::size_t FindOperator(std::string_view text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') quoted = !quoted;
    if (!quoted && (text[at] == '=' || text[at] == '<' || text[at] == '>')) return at;
  }
  return text.find_first_of("=<>");
}

std::string_view WithoutLeadingSpaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

std::string_view WithoutTrailingSpaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// "=>5" is far more likely a slip than a search for the text ">5".
bool IsReversedOperator(std::string_view text) {
  return (text.starts_with("=>") || text.starts_with("=<")) && Decimal::Parse(text.substr(2));
}

// Takes a value in double quotes from the front of `text`. False if it does not end properly.
bool TakeQuoted(std::string_view& text, std::string& value) {
  while (true) {
    const std::size_t quote = text.find('"', 1);
    if (quote == std::string_view::npos) return false;
    value += text.substr(1, quote - 1);
    text.remove_prefix(quote + 1);
    if (!text.starts_with('"')) return text.empty() || text.front() == ',';
    value += '"';
  }
}

enum class Spaces : bool { kKeep, kTrim };

Result<std::vector<Operand>> SplitOperands(std::string_view text, Spaces spaces) {
  std::vector<Operand> operands;
  for (std::string_view rest = text;; rest.remove_prefix(1)) {
    if (spaces == Spaces::kTrim) rest = WithoutLeadingSpaces(rest);
    Operand& operand = operands.emplace_back(Operand{.quoted = rest.starts_with('"')});
    if (!operand.quoted) {
      const std::string_view value = rest.substr(0, rest.find(','));
      operand.text = spaces == Spaces::kTrim ? WithoutTrailingSpaces(value) : value;
      rest.remove_prefix(value.size());
    } else if (!TakeQuoted(rest, operand.text)) {
      return Error(StatusCode::kInvalidArgument,
                   "{}: a value that starts with a double quote must end with one", Quote(text));
    }
    if (rest.empty()) return operands;
  }
}

}  // namespace

bool Holds(Comparison comparison, std::partial_ordering order) {
  switch (comparison) {
    case Comparison::kLess:
      return std::is_lt(order);
    case Comparison::kLessOrEqual:
      return std::is_lteq(order);
    case Comparison::kGreater:
      return std::is_gt(order);
    case Comparison::kGreaterOrEqual:
      return std::is_gteq(order);
    case Comparison::kEqual:
      break;
  }
  return std::is_eq(order);
}

Result<Condition> Condition::Parse(std::string_view text) {
  const std::size_t at = FindOperator(text);
  if (at == 0 || at == std::string_view::npos || text.substr(at - 1).starts_with("!=") ||
      text.substr(at).starts_with("<>")) {
    return Error(StatusCode::kInvalidArgument,
                 "{} is not a condition; write FIELD=V, FIELD=V1,V2, or FIELD<V with <, <=, > or "
                 ">=, and quote it for the shell",
                 Quote(text));
  }
  if (IsReversedOperator(text.substr(at))) {
    return Error(StatusCode::kInvalidArgument,
                 "{}: write {}= to compare, or put the value in double quotes if it is text",
                 Quote(text), text[at + 1]);
  }
  const Operator* found = kOperators.data();
  while (!text.substr(at).starts_with(found->spelling)) ++found;

  // Spaces belong to the values, unless the whole condition is spaced out, as in "a = 1, 2".
  const Spaces spaces = text[at - 1] == ' ' ? Spaces::kTrim : Spaces::kKeep;
  Condition condition{std::string(WithoutTrailingSpaces(text.substr(0, at))), found->comparison};
  WEIR_ASSIGN_OR_RETURN(condition.operands,
                        SplitOperands(text.substr(at + found->spelling.size()), spaces));
  if (condition.comparison != Comparison::kEqual && condition.operands.size() > 1) {
    return Error(StatusCode::kInvalidArgument,
                 "{}: {} takes one value; put one that holds a comma in double quotes", Quote(text),
                 found->spelling);
  }
  return condition;
}

Result<std::vector<std::string>> SplitValues(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(std::vector<Operand> operands, SplitOperands(text, Spaces::kKeep));
  std::vector<std::string> values;
  values.reserve(operands.size());
  for (Operand& operand : operands) values.push_back(std::move(operand.text));
  return values;
}

}  // namespace weir::query
