#pragma once

#include <optional>
#include <string>

#include "table/pruning/automaton.h"
#include "table/pruning/field_filter.h"

namespace weir::pruning {

// A regular expression for exactly the strings that `start` accepts, or nullopt if the automaton or
// the expression is over the budget. The work is bounded by the budget either way.
std::optional<std::string> ToExpression(const Automaton& automaton, StateId start,
                                        FilterBudget budget);

}  // namespace weir::pruning
