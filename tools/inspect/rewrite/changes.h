#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/inspect/rewrite/draft.h"

namespace weir::rewrite {

// Each counts entries.
struct StateChanges {
  std::string operator_name;
  std::string state;
  std::uint64_t before = 0;
  std::uint64_t added = 0;
  std::uint64_t changed = 0;
  std::uint64_t removed = 0;
};

// Reads both, and gives the states whose entries differ. REQUIRES: draft.Preview() may be called.
Result<std::vector<StateChanges>> CountChanges(Source& before, const Draft& draft);

}  // namespace weir::rewrite
