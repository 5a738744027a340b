#pragma once

// The times that time filters last accepted, which a value or map entry keeps in its side row. A
// dump shows them by clock: {"0":1700000000000}.

#include <optional>
#include <string>

#include "backend/part.h"
#include "lsm/table_set.h"
#include "tools/inspect/query/json_form.h"

namespace weir::query {

class FilterTimesReader {
 public:
  // Both must outlive this.
  FilterTimesReader(const Part& part, const TableSet& tables);

  // Replaces `json` by the times of the live entry with this key, or by nothing if it has none.
  Status Read(const StateDescriptor& state, KeyParts key, std::string& json);

 private:
  const Part& part_;
  const TableSet& tables_;
  // An export keeps all side rows here, below clustered files that a query need not open.
  std::optional<TableSet> oldest_run_;
  std::string side_key_;
  std::string side_row_;
};

// Fills the empty `json` with what a dump shows of a side row's payload.
Status ShowFilterTimes(std::string_view payload, std::string& json);

// The reverse. Fails with kInvalidArgument.
Result<std::string> EncodeFilterTimes(const Json& json);

}  // namespace weir::query
