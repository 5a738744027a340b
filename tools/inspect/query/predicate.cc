#include "tools/inspect/query/predicate.h"

#include <algorithm>
#include <vector>

#include "serializers/decimal.h"
#include "tools/inspect/query/byte_condition.h"

namespace weir::query {
namespace {

class BigNumberCondition final : public ScalarCondition {
 public:
  explicit BigNumberCondition(const Condition& condition) : comparison_(condition.comparison) {
    for (const Operand& operand : condition.operands) {
      std::optional<Decimal> number = AsExactNumber(operand);
      number ? numbers_.push_back(*std::move(number)) : NoteUnfit(operand);
    }
    std::ranges::sort(numbers_);
  }

  bool Passes(std::string_view text) override {
    const std::optional<Decimal> number = Decimal::Parse(text);
    return number && HoldsForAny(comparison_, *number, numbers_);
  }

 private:
  Comparison comparison_;
  std::vector<Decimal> numbers_;  // Sorted.
};

// In a form whose text orders as the times do, however many digits their fractions have.
std::optional<std::string_view> ParseTime(std::string_view text) {
  const bool is_year = text.size() == 4 && Decimal::Parse(text);
  const std::size_t separator = text.find_first_not_of("0123456789");
  if (!is_year && (separator == 0 || separator != text.find_first_of("-:") || separator > 4)) {
    return std::nullopt;
  }
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (text.find('.') == std::string_view::npos) return text;
  text = text.substr(0, text.find_last_not_of('0') + 1);
  return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

class TimeCondition final : public ScalarCondition {
 public:
  explicit TimeCondition(const Condition& condition) : comparison_(condition.comparison) {
    for (const Operand& operand : condition.operands) {
      const std::optional<std::string_view> time = ParseTime(operand.text);
      time ? times_.push_back(std::string(*time)) : NoteUnfit(operand);
    }
    std::ranges::sort(times_);
  }

  bool Passes(std::string_view text) override {
    return HoldsForAny(comparison_, ParseTime(text).value_or(text), times_);
  }

 private:
  Comparison comparison_;
  std::vector<std::string> times_;  // Sorted.
};

std::unique_ptr<ScalarCondition> ConditionFor(const Condition& condition, ScalarType type) {
  if (type == kBigNumberType) return std::make_unique<BigNumberCondition>(condition);
  if (type == kTimeType) return std::make_unique<TimeCondition>(condition);
  return std::make_unique<ByteCondition>(condition, type.encoding);
}

}  // namespace

ScalarCondition& Predicate::For(ScalarType type) {
  if (type == kTextType) {
    untaken_.clear();
    return on_text_;
  }
  std::unique_ptr<ScalarCondition>& test = on_others_[type];
  if (!test) {
    test = ConditionFor(condition_, type);
    if (test->TakesAnyOf(condition_)) on_text_.NoteTypedField();
    std::erase_if(untaken_, [&](const Operand& operand) { return test->Takes(operand.text); });
  }
  return *test;
}

}  // namespace weir::query
