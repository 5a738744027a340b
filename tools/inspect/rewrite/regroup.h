#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/inspect/rewrite/draft.h"

namespace weir::rewrite {

// Each keyed state once. After regrouping, any key may be in any group, so a state can have only
// one descriptor.
Result<std::vector<StoredState>> UniformStates(const OperatorParts& parts);

// Moves the rows of an operator to other key groups.
class Regrouper {
 public:
  using Opener = FunctionRef<Result<std::shared_ptr<const TableSet>>(const Part&)>;
  using Grouping = FunctionRef<Result<KeyGroup>(const KeyParts&)>;

  explicit Regrouper(Draft& draft) : draft_(draft), sorter_(draft.scratch()) {}

  Status Add(Part part, Opener open, Grouping new_group);

  // Adds these parts to the draft, with the rows in place of their tables.
  Status Finish(const OperatorParts& parts);

 private:
  Draft& draft_;
  query::Sorter sorter_;
};

}  // namespace weir::rewrite
