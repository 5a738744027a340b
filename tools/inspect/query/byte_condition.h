#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "serializers/field_reader.h"
#include "tools/inspect/query/query.h"

namespace weir::query {

// A condition on the encoding of a field, which orders as its values do.
struct ByteCondition {
  // Those that must all hold for the condition to. A number may be any, whatever the field's type:
  // 9.5 lies between two integers, -0 equals 0, and NaN is neither above nor below anything.
  // Fails if an operand is no value of the field's kind at all.
  static Result<std::vector<ByteCondition>> For(const Condition& condition,
                                                const FieldReader& field);

  bool Passes(std::string_view encoded) const;

  // False if the filter proves that no value in its file passes.
  bool MayPass(const pruning::FieldFilter& filter) const;

  Comparison comparison;
  std::vector<std::string> operands;  // Sorted. It holds if it does for any.
};

}  // namespace weir::query
