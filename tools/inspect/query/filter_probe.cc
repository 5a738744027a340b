#include "tools/inspect/query/filter_probe.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace weir::pruning {

FilterProbe::FilterProbe(FieldFilter filter) : filter_(std::move(filter)) {}
FilterProbe::FilterProbe(FilterProbe&&) noexcept = default;
FilterProbe& FilterProbe::operator=(FilterProbe&&) noexcept = default;
FilterProbe::~FilterProbe() = default;

bool FilterProbe::MayMatch(Comparison comparison, std::string_view operand) {
  if (!filter_.has_values) return false;
  switch (comparison) {
    case Comparison::kLess:
      return filter_.min < operand;
    case Comparison::kLessOrEqual:
      return filter_.min <= operand;
    case Comparison::kGreater:
      return !filter_.max || *filter_.max > operand;
    case Comparison::kGreaterOrEqual:
      return !filter_.max || *filter_.max >= operand;
    case Comparison::kStartsWith:
      return std::string_view(filter_.min).substr(0, operand.size()) <= operand &&
             MayMatch(Comparison::kGreaterOrEqual, operand);
    case Comparison::kEqual:
      break;
  }
  return MayMatch(Comparison::kLessOrEqual, operand) &&
         MayMatch(Comparison::kGreaterOrEqual, operand) && ExpressionAdmits(operand);
}

// Numbers that differ may round to one double, so a tie rules out nothing.
bool FilterProbe::MayMatchNumber(Comparison comparison, const Decimal& operand) {
  using enum Comparison;
  if (!filter_.numbers) return false;
  const double nearest = operand.ToDouble();
  if (nearest < filter_.numbers->min)
    return comparison == kGreater || comparison == kGreaterOrEqual;
  if (nearest > filter_.numbers->max) return comparison == kLess || comparison == kLessOrEqual;
  if (comparison != kEqual || !filter_.numbers->plain) return true;
  const std::optional<std::string> text = operand.PlainText();
  return text && MayMatch(kEqual, *text);
}

bool FilterProbe::MayContainAny(std::span<const std::string> values) {
  return std::ranges::any_of(
      values, [this](const std::string& value) { return MayMatch(Comparison::kEqual, value); });
}

bool FilterProbe::ExpressionAdmits(std::string_view value) {
  if (!filter_.expression) return true;
  if (!compiled_) {
    RE2::Options options;
    options.set_encoding(RE2::Options::EncodingLatin1);  // UTF-8 mode would reject stray bytes.
    options.set_log_errors(false);
    compiled_ = std::make_unique<RE2>(*filter_.expression, options);
  }
  return !compiled_->ok() || RE2::FullMatch({value.data(), value.size()}, *compiled_);
}

}  // namespace weir::pruning
