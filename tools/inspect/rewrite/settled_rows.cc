#include "tools/inspect/rewrite/settled_rows.h"

#include "state/live_rows.h"

namespace weir::rewrite {

Status ForEachSettledRow(const TableSet& tables, const Part& part,
                         FunctionRef<Status(const SettledRow&)> visit) {
  std::string bytes;
  std::string scratch;
  for (const Family family : {Family::kRows, Family::kTimers}) {
    LiveRows rows(tables, part.states, part.clocks, family);
    while (true) {
      WEIR_ASSIGN_OR_RETURN(const LiveRow* live, rows.Next());
      if (live == nullptr) break;
      const auto& [state, stored_key, key, row] = *live;
      // A side row without clocks only served a lease.
      if (key.tag == Tag::kSide && row.payload.empty()) continue;
      bytes = RowHeader(row).bytes();
      bytes += row.payload;
      WEIR_RETURN_IF_ERROR(
          visit({*state, key, stored_key,
                 WithoutExpired(bytes, part.clocks.CutoffOf(state->ttl), scratch)}));
    }
  }
  return {};
}

}  // namespace weir::rewrite
