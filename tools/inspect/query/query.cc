#include "tools/inspect/query/query.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "serializers/decimal.h"
#include "tools/inspect/query/operands.h"

namespace weir::query {
namespace {

struct Operator {
  std::string_view spelling;
  Comparison comparison;
  bool negated = false;
};

// Longer spellings first.
constexpr auto kOperators = std::to_array<Operator>({{"<=", Comparison::kLessOrEqual},
                                                     {">=", Comparison::kGreaterOrEqual},
                                                     {"==", Comparison::kEqual},
                                                     {"!=", Comparison::kEqual, true},
                                                     {"<>", Comparison::kEqual, true},
                                                     {"^=", Comparison::kStartsWith},
                                                     {"=", Comparison::kEqual},
                                                     {"<", Comparison::kLess},
                                                     {">", Comparison::kGreater}});

const Operator* OperatorAt(std::string_view text) {
  const auto* found = std::ranges::find_if(
      kOperators, [&](const Operator& one) { return text.starts_with(one.spelling); });
  return found == kOperators.end() ? nullptr : found;
}

// Where the operator starts. A field's name may hold one between double quotes, or a stray quote.
std::size_t FindOperator(std::string_view text) {
  std::size_t first = std::string_view::npos;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') quoted = !quoted;
    if (OperatorAt(text.substr(at)) == nullptr) continue;
    if (!quoted) return at;
    first = std::min(first, at);
  }
  return first;
}

// "=>5" is far more likely a slip than a search for the text ">5".
bool IsReversedOperator(std::string_view text) {
  return (text.starts_with("=>") || text.starts_with("=<")) && Decimal::Parse(text.substr(2));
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
    case Comparison::kStartsWith:
      break;
  }
  return std::is_eq(order);
}

Result<Condition> Condition::Parse(std::string_view text) {
  const std::size_t at = FindOperator(text);
  const std::string_view field = WithoutLeadingSpaces(WithoutTrailingSpaces(text.substr(0, at)));
  if (at == std::string_view::npos || field.empty()) {
    return Error(StatusCode::kInvalidArgument,
                 "{} is not a condition; write FIELD=V or FIELD=V1,V2, the same with != or with ^= "
                 "for a prefix, or FIELD<V with <, <=, > or >=, and quote it for the shell",
                 Quote(text));
  }
  if (IsReversedOperator(text.substr(at))) {
    return Error(StatusCode::kInvalidArgument,
                 "{}: write {}= to compare, or put the value in double quotes if it is text",
                 Quote(text), text[at + 1]);
  }
  const Operator* found = OperatorAt(text.substr(at));
  const std::string_view values = text.substr(at + found->spelling.size());

  // Spaces belong to the values, unless the condition is spaced out, as in "a = 1, 2".
  const bool spaced = text[at - 1] == ' ' || values.starts_with(' ');
  Condition condition{std::string(field), found->comparison, {}, found->negated};
  WEIR_ASSIGN_OR_RETURN(condition.operands,
                        SplitOperands(values, spaced ? Spaces::kTrim : Spaces::kKeep));
  const bool by_order =
      found->comparison != Comparison::kEqual && found->comparison != Comparison::kStartsWith;
  if (by_order && condition.operands.size() > 1) {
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
