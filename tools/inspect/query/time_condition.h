#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/query/scalar_condition.h"

namespace weir::query {

// Of a scalar of kTimeType.
flink::TimeForm FormOfTime(std::string_view shown);

// For one who gave an operand that is no time of the form.
std::string_view AdviceOn(flink::TimeForm form);

// Compares times of one form. An operand may leave out its last parts, and then means the start of
// what it names. It may have an offset only for instants, which are in UTC without one.
class TimeCondition final : public ScalarCondition {
 public:
  TimeCondition(const Condition& condition, flink::TimeForm form);

  bool Passes(std::string_view text) override;

 private:
  using Moment = std::pair<std::int64_t, std::uint32_t>;  // Seconds since 1970, and nanoseconds.

  static std::optional<Moment> ParseWhole(std::string_view text, flink::TimeForm form);
  std::optional<Moment> ParseOperand(const std::string& text) const;

  Comparison comparison_;
  flink::TimeForm form_;
  std::vector<Moment> moments_;  // Sorted.
};

}  // namespace weir::query
