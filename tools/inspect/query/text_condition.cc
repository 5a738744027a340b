#include "tools/inspect/query/text_condition.h"

#include <algorithm>

#include "base/error.h"

namespace weir::query {
namespace {

bool HasDigit(std::string_view text) { return text.find_first_of("0123456789") != text.npos; }

}  // namespace

TextCondition::TextCondition(const Condition& condition) : comparison_(condition.comparison) {
  for (const Operand& operand : condition.operands) {
    std::optional<Decimal> number = Decimal::Parse(operand.text);
    operand_is_misfit_ =
        comparison_ != Comparison::kEqual && !number && !operand.quoted && HasDigit(operand.text);
    if (!number || operand.quoted || (comparison_ == Comparison::kEqual && number->is_padded())) {
      texts_.push_back(operand.text);
    } else {
      numbers_.push_back(*std::move(number));
    }
  }
  std::ranges::sort(texts_);
  std::ranges::sort(numbers_);
}

bool TextCondition::Passes(std::string_view text) {
  const std::optional<Decimal> number = looks_for_numbers() ? ReadNumber(text) : std::nullopt;
  if (HoldsForAny(comparison_, text, texts_)) return true;
  if (!number || (comparison_ == Comparison::kEqual && number->is_padded())) return false;
  return HoldsForAny(comparison_, *number, numbers_);
}

bool TextCondition::MayPass(const pruning::FieldFilter& filter) {
  pruning::FilterProbe probe(filter);
  const auto admits_text = [&](const auto& text) { return probe.MayMatch(comparison_, text); };
  const auto admits_number = [&](const auto& n) { return probe.MayMatchNumber(comparison_, n); };
  if (std::ranges::any_of(texts_, admits_text) || std::ranges::any_of(numbers_, admits_number)) {
    return true;
  }
  if (looks_for_numbers()) {
    // The file will not be read, so its bounds stand in for its values.
    met_a_number_ = met_a_number_ || filter.numbers.has_value();
    ReadNumber(filter.min);
    ReadNumber(filter.max.value_or(""));
  }
  return false;
}

Status TextCondition::Conclude(const Condition& condition,
                               FunctionRef<void(const std::string&)> remark) const {
  if (operand_is_misfit_) {
    if (misfit_ || !met_a_number_) return {};
    return Error(StatusCode::kInvalidArgument,
                 "field {} holds numbers, but {} is none; to compare as text, put it in double "
                 "quotes",
                 Quote(condition.field), Quote(condition.operands.front().text));
  }
  if (!misfit_) return {};
  if (!met_a_number_) {
    return Error(StatusCode::kInvalidArgument,
                 "field {} holds no numbers, but text such as {}; to compare as text, put {} in "
                 "double quotes",
                 Quote(condition.field), Quote(*misfit_), Quote(condition.operands.front().text));
  }
  remark(fmt::format("field {} also holds text that is no number, such as {}, and was left out",
                     Quote(condition.field), Quote(*misfit_)));
  return {};
}

std::optional<Decimal> TextCondition::ReadNumber(std::string_view text) {
  std::optional<Decimal> number = Decimal::Parse(text);
  met_a_number_ = met_a_number_ || number.has_value();
  if (!number && !misfit_ && comparison_ != Comparison::kEqual && HasDigit(text)) misfit_ = text;
  return number;
}

}  // namespace weir::query
