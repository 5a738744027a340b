#include "snapshot/pruning/filter_builder.h"

#include <optional>

#include "snapshot/pruning/automaton.h"
#include "snapshot/pruning/trim.h"

namespace weir::pruning {
namespace {

// A short string that is not below any value that starts with `highest`.
std::optional<std::string> UpperBound(std::string highest) {
  if (highest.size() <= kMaxBoundBytes) return highest;
  const std::size_t last = highest.find_last_not_of('\xFF', kMaxBoundBytes - 1);
  if (last == std::string::npos) return std::nullopt;
  highest.resize(last + 1);
  highest.back() = static_cast<char>(static_cast<unsigned char>(highest.back()) + 1);
  return highest;
}

}  // namespace

FieldFilterBuilder::FieldFilterBuilder(FilterBudget budget)
    : budget_(budget), patterns_(budget.bytes) {}

void FieldFilterBuilder::ExtendBounds(std::string_view value) {
  value = value.substr(0, kMaxBoundBytes + 1);
  if (!has_values_) {
    has_values_ = true;
    lowest_ = highest_ = value;
  } else if (value > highest_) {
    highest_ = value;
  } else if (value < lowest_) {
    lowest_ = value;
  }
}

FieldFilter FieldFilterBuilder::Finish() const {
  if (!has_values_) return {};
  Automaton automaton;
  const StateId start = patterns_.AddTo(automaton);
  return {.has_values = true,
          .min = lowest_.substr(0, kMaxBoundBytes),
          .max = UpperBound(highest_),
          .expression = Trim(automaton, start, budget_).expression};
}

}  // namespace weir::pruning
