#pragma once

#include <vector>

#include "backend/restore_plan.h"
#include "lsm/lsm.h"
#include "state/operator_state.h"
#include "weir/backend.h"

namespace weir {

// Reads only the descriptions, and refuses all that they show to be wrong. Of the parts that have
// none of the target's groups, it reads only the outlines.
Result<RestorePlan> PlanFromSource(const RestoreSource& source, const Identity& target,
                                   const BackendOptions& options);

struct RestoredFiles {
  std::vector<TableRef> tables;
  std::vector<OperatorPiece> operator_state;
};

// Fetches the plan's files and checks every byte of them, or leaves them remote if the
// source allows it. `root` is the host's directory.
Result<RestoredFiles> OpenFiles(const RestoreSource& source, const RestorePlan& plan,
                                const std::string& root, const LsmOptions& lsm);

}  // namespace weir
