#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "table/row_rules.h"
#include "table/table_info.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

using RowVisitor = FunctionRef<Status(std::string_view key, std::string_view row)>;

// Visits rows in key order, until that fails. A deletion is an empty row.
using SortedRows = std::function<Status(RowVisitor)>;

// All changes between two freezes. It is the only thing that the writer shares with the drain.
struct Generation {
  std::uint32_t number = 0;
  SortedRows rows;
  SortedRows timers;
  Floors floors;  // For all files older than this generation.
  std::shared_ptr<const RowRules> rules;
};

}  // namespace weir
