#pragma once

#include <string>
#include <string_view>

#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::query {

struct ChangedField {
  std::string_view path;  // As a condition names it, with positions in lists: "value.3.price".
  // JSON. One is empty where the field or element is only on the other side.
  std::string_view before;
  std::string_view after;
};

// Whether two values of a dump have parts that can be compared with each other.
bool HaveLikeParts(std::string_view before, std::string_view after);

// Visits the innermost parts that differ. Members are paired by name, and elements by position,
// after those that two lists of different lengths share at either end.
Status ForEachChangedField(std::string_view before, std::string_view after,
                           FunctionRef<Status(const ChangedField&)> visit);

}  // namespace weir::query
