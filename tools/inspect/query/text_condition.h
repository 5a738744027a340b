#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serializers/decimal.h"
#include "tools/inspect/query/scalar_condition.h"
#include "weir/function_ref.h"

namespace weir::query {

// A condition, put to fields that hold text. An operand that is a number, and not in quotes, is
// compared as one, and then text that is no number does not pass. A code with a leading zero, such
// as 007, is ordered as a number but equals only itself.
class TextCondition final : public ScalarCondition {
 public:
  explicit TextCondition(const Condition& condition);

  bool Passes(std::string_view text) override;
  bool MayPass(const pruning::FieldFilter& filter) override;

  // Another state has the field in a type that can be compared with the operand.
  void NoteTypedField() { met_a_number_ = met_a_number_ || !numbers_.empty(); }

  // Fails if only one side of a comparison by order had numbers.
  Status Conclude(const Condition& condition, FunctionRef<void(const std::string&)> remark) const;

 private:
  // One misfit among the values shows that a misfit operand is meant as text.
  bool looks_for_numbers() const { return !numbers_.empty() || (operand_is_misfit_ && !misfit_); }
  std::optional<Decimal> ReadNumber(std::string_view text);

  Comparison comparison_;
  std::vector<std::string> texts_;  // Sorted.
  std::vector<Decimal> numbers_;    // Sorted.
  // Some text that had to be ordered as a number, and has digits but is none: "1,5" or "12 GB".
  std::optional<std::string> misfit_;
  bool met_a_number_ = false;
  // The operand of a comparison by order is such text itself, and not in quotes.
  bool operand_is_misfit_ = false;
};

}  // namespace weir::query
