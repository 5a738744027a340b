#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "tools/inspect/query/query.h"

namespace weir::query {

// Whether `value <comparison> operand` holds for one of the operands, which are sorted.
bool HoldsForAny(Comparison comparison, const auto& value, const auto& operands) {
  if (comparison == Comparison::kEqual) {
    return std::binary_search(operands.begin(), operands.end(), value, std::less<>());
  }
  return std::ranges::any_of(
      operands, [&](const auto& operand) { return Holds(comparison, value <=> operand); });
}

// A condition, made ready for the scalars of one type. For one thread.
class ScalarCondition {
 public:
  virtual ~ScalarCondition() = default;

  // Takes Scalar::bytes.
  virtual bool Passes(std::string_view bytes) = 0;

  // False if the filter proves that no value in its file passes.
  virtual bool MayPass(const pruning::FieldFilter& /*filter*/) { return true; }

  // The first operand that is no value of the type at all. Only the others count.
  const std::optional<std::string>& unfit_operand() const { return unfit_operand_; }

 protected:
  void NoteUnfit(const Operand& operand) {
    if (!unfit_operand_) unfit_operand_ = operand.text;
  }

 private:
  std::optional<std::string> unfit_operand_;
};

}  // namespace weir::query
