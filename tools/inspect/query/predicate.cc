#include "tools/inspect/query/predicate.h"

#include <algorithm>
#include <vector>

#include "serializers/decimal.h"
#include "serializers/scalar_text.h"
#include "tools/inspect/query/byte_condition.h"
#include "tools/inspect/query/time_condition.h"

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

// Text and times start with text, and bytes with bytes in hex. Numbers have no prefixes.
class PrefixCondition final : public ScalarCondition {
 public:
  PrefixCondition(const Condition& condition, ScalarType type) {
    for (const Operand& operand : condition.operands) {
      std::string prefix;
      const bool fits = HasPrefixes(type) && ParseScalar(type.encoding, operand.text, prefix).ok();
      if (type == kTimeType) std::ranges::replace(prefix, ' ', 'T');
      fits ? prefixes_.push_back(std::move(prefix)) : NoteUnfit(operand);
    }
  }

  bool Passes(std::string_view bytes) override {
    return std::ranges::any_of(prefixes_, [&](const auto& one) { return bytes.starts_with(one); });
  }
  bool MayPass(const pruning::FieldFilter& filter) override {
    pruning::FilterProbe probe(filter);
    return std::ranges::any_of(
        prefixes_, [&](const auto& one) { return probe.MayMatch(Comparison::kStartsWith, one); });
  }

 private:
  std::vector<std::string> prefixes_;
};

// Like equality, it has no hits in a type that fits none of its operands.
class Inequality final : public ScalarCondition {
 public:
  Inequality(const Condition& condition, std::unique_ptr<ScalarCondition> equality)
      : equality_(std::move(equality)), applies_(equality_->TakesAnyOf(condition)) {
    for (const Operand& operand : condition.operands) {
      if (!equality_->Takes(operand.text)) NoteUnfit(operand);
    }
  }

  bool Passes(std::string_view bytes) override { return applies_ && !equality_->Passes(bytes); }
  // Bounds that meet leave room for one value only.
  bool MayPass(const pruning::FieldFilter& filter) override {
    return filter.has_values && (filter.max != filter.min || Passes(filter.min));
  }

 private:
  std::unique_ptr<ScalarCondition> equality_;
  bool applies_;
};

// As if it were not negated.
std::unique_ptr<ScalarCondition> ConditionFor(const Condition& condition, const Scalar& like) {
  const ScalarType type = like.type;
  if (condition.comparison == Comparison::kStartsWith) {
    return std::make_unique<PrefixCondition>(condition, type);
  }
  if (type == kTextType) return std::make_unique<TextCondition>(condition);
  if (type == kBigNumberType) return std::make_unique<BigNumberCondition>(condition);
  if (type == kTimeType) return std::make_unique<TimeCondition>(condition, FormOfTime(like.bytes));
  return std::make_unique<ByteCondition>(condition, type.encoding);
}

}  // namespace

bool HasPrefixes(ScalarType type) {
  return IsStringOrBytes(type.encoding) && type != kBigNumberType;
}

ScalarCondition& Predicate::For(const Scalar& like) {
  if (like.type == kTextType && is_plain()) {
    untaken_.clear();
    return on_text_;
  }
  std::unique_ptr<ScalarCondition>& test =
      like.type == kTimeType ? on_times_[FormOfTime(like.bytes)] : on_others_[like.type];
  if (!test) {
    test = ConditionFor(condition_, like);
    if (condition_.negated) test = std::make_unique<Inequality>(condition_, std::move(test));
    if (test->TakesAnyOf(condition_)) on_text_.NoteTypedField();
    std::erase_if(untaken_, [&](const Operand& operand) { return test->Takes(operand.text); });
  }
  return *test;
}

}  // namespace weir::query
