#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "serializers/decimal.h"
#include "table/pruning/field_filter.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace weir::pruning {

enum class Comparison { kEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kStartsWith };

// Asks a filter whether its file has to be read: `false` is certain, `true` is not. For one thread,
// as the expression is compiled only when the bounds first fail to settle a question.
class FilterProbe {
 public:
  explicit FilterProbe(FieldFilter filter);
  FilterProbe(FilterProbe&&) noexcept;
  FilterProbe& operator=(FilterProbe&&) noexcept;
  ~FilterProbe();

  // Whether the file may hold a value v with `v <comparison> operand`.
  bool MayMatch(Comparison comparison, std::string_view operand);

  // The same for values that are numbers written as text. A padded one equals no number.
  bool MayMatchNumber(Comparison comparison, const Decimal& operand);

  // Whether the file may hold one of `values`.
  bool MayContainAny(std::span<const std::string> values);

 private:
  bool ExpressionAdmits(std::string_view value);

  FieldFilter filter_;
  std::unique_ptr<re2::RE2> compiled_;
};

}  // namespace weir::pruning
