#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "state/operator_state.h"
#include "tools/inspect/rewrite/dump_line.h"
#include "tools/inspect/rewrite/patch/report.h"

namespace weir::rewrite {

// The edits to one list or broadcast map of one subtask. Operator state is held whole anyway.
class UnkeyedEdits {
 public:
  using Show = FunctionRef<std::string(std::string_view bytes)>;

  // `place` is a map key, or an index in big-endian.
  Status Add(const DumpLine& line, std::string place, std::string value);

  // Indexes count the entries as they were, and those beyond the end append, in their order.
  // `entry` names the state, for the report.
  Status Apply(OperatorEntries& entries, DumpEntry entry, Show show_key, Show show_value,
               PatchReport& report) const;

 private:
  struct Change {
    std::uint64_t line;
    std::optional<std::string> value;  // Absent to delete.
  };

  std::map<std::string, Change> changes_;
};

}  // namespace weir::rewrite
