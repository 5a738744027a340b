#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "serializers/decimal.h"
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

// For types that have no infinity, to which one is a number beyond all of theirs.
inline std::optional<Decimal> AsExactNumber(const Operand& operand) {
  if (operand.text == "Infinity") return Decimal::Parse("1e4000000000");
  if (operand.text == "-Infinity") return Decimal::Parse("-1e4000000000");
  return Decimal::Parse(operand.text);
}

// A condition, made ready for the scalars of one type. For one thread.
class ScalarCondition {
 public:
  virtual ~ScalarCondition() = default;

  // Takes Scalar::bytes.
  virtual bool Passes(std::string_view bytes) = 0;

  // False if the filter proves that no value in its file passes.
  virtual bool MayPass(const pruning::FieldFilter& /*filter*/) { return true; }

  // False for an operand that is no value of the type at all. Only the others count.
  bool Takes(std::string_view operand) const { return !unfit_.contains(operand); }
  bool TakesAnyOf(const Condition& condition) const {
    return std::ranges::any_of(condition.operands,
                               [&](const Operand& one) { return Takes(one.text); });
  }

 protected:
  void NoteUnfit(const Operand& operand) { unfit_.insert(operand.text); }

 private:
  std::set<std::string, std::less<>> unfit_;
};

}  // namespace weir::query
