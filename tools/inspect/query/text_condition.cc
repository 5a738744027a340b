#include "tools/inspect/query/text_condition.h"

#include <algorithm>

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
  if (comparison_ == Comparison::kEqual) {
    return std::binary_search(texts_.begin(), texts_.end(), text, std::less<>()) ||
           (number && !number->is_padded() && std::ranges::binary_search(numbers_, *number));
  }
  const auto holds = [&](const auto& value, const auto& operands) {
    return std::ranges::any_of(
        operands, [&](const auto& operand) { return Holds(comparison_, value <=> operand); });
  };
  return holds(text, texts_) || (number && holds(*number, numbers_));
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

std::optional<Decimal> TextCondition::ReadNumber(std::string_view text) {
  std::optional<Decimal> number = Decimal::Parse(text);
  met_a_number_ = met_a_number_ || number.has_value();
  if (!number && !misfit_ && comparison_ != Comparison::kEqual && HasDigit(text)) misfit_ = text;
  return number;
}

}  // namespace weir::query
