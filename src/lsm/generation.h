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
using SortedRows = FunctionRef<Status(RowVisitor)>;

// Hands over its rows in batches that have no state in common. It asks `goes_alone` of the bytes of
// each state and of all of them, and gives such a state a batch of its own.
struct Batches {
  FunctionRef<bool(std::uint64_t state_bytes, std::uint64_t all_bytes)> goes_alone;
  FunctionRef<Status(SortedRows)> write;
};
using FrozenRows = std::function<Status(const Batches&)>;

// All changes between two freezes. It is the only thing that the writer shares with the drain.
struct Generation {
  std::uint32_t number = 0;
  bool has_evicted = false;  // Rows had to leave memory meanwhile.
  FrozenRows rows;
  FrozenRows timers;
  Floors floors;  // For all files older than this generation.
  std::shared_ptr<const RowRules> rules;
};

}  // namespace weir
