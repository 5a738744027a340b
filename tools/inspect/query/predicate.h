#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/query/scalar_condition.h"
#include "tools/inspect/query/text_condition.h"
#include "tools/inspect/scalar.h"
#include "weir/function_ref.h"

namespace weir::query {

// Whether Comparison::kStartsWith applies.
bool HasPrefixes(ScalarType type);

// A condition while a query runs. Its field may have another type in each state, and all types,
// Weir's and Flink's, are judged here. For one thread.
class Predicate {
 public:
  explicit Predicate(Condition condition)
      : condition_(std::move(condition)), on_text_(condition_), untaken_(condition_.operands) {}

  // The test for scalars of the same type. Only times need their bytes, which tell their form.
  // It stays valid while the predicate stays in place.
  ScalarCondition& For(const Scalar& like);

  // The first operand that fits none of the types so far, or null.
  const Operand* untaken_operand() const { return untaken_.empty() ? nullptr : &untaken_.front(); }

  // Fails if only one side of a comparison by order had numbers.
  Status Conclude(FunctionRef<void(const std::string&)> remark) const {
    return is_plain() ? on_text_.Conclude(condition_, remark) : Status();
  }

 private:
  bool is_plain() const {
    return !condition_.negated && condition_.comparison != Comparison::kStartsWith;
  }

  Condition condition_;
  TextCondition on_text_;
  std::map<ScalarType, std::unique_ptr<ScalarCondition>> on_others_;
  std::map<flink::TimeForm, std::unique_ptr<ScalarCondition>> on_times_;
  std::vector<Operand> untaken_;
};

}  // namespace weir::query
