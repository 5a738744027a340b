#pragma once

#include <string_view>

#include "backend/part.h"
#include "lsm/table_set.h"
#include "weir/function_ref.h"

namespace weir::rewrite {

// A row that needs no other to be understood: it is alive, has its true stamp and no lease, and
// holds no expired element.
struct SettledRow {
  const StateDescriptor& state;
  KeyParts key;
  std::string_view stored_key;
  std::string_view bytes;
};

// Visits all that the part's state needs, the times of time filters included: first rows and then
// timers, each in the order of their keys.
Status ForEachSettledRow(const TableSet& tables, const Part& part,
                         FunctionRef<Status(const SettledRow&)> visit);

}  // namespace weir::rewrite
