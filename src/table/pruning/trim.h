#pragma once

#include <optional>
#include <string>

#include "table/pruning/automaton.h"
#include "table/pruning/field_filter.h"

namespace weir::pruning {

struct Trimmed {
  StateId start = Automaton::kAcceptAll;
  std::optional<std::string> expression;  // Absent exactly if `start` is kAcceptAll.
};

// An automaton that accepts all that `start` does, and that fits the budget with its expression.
// It is `start` itself if that fits. Otherwise, from as great a depth as will do, the first of:
//
//   1. the states that sibling digits lead to are merged, and reached by every digit;
//   2. all states of equal depth are merged;
//   3. all states are merged into kAcceptAll.
Trimmed Trim(Automaton& automaton, StateId start, FilterBudget budget);

}  // namespace weir::pruning
