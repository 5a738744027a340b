#pragma once

#include "tools/inspect/rewrite/flink/savepoint_draft.h"
#include "tools/inspect/rewrite/patch/patch.h"

namespace weir::rewrite {

// Patches the draft's source. The draft must outlive the result.
std::unique_ptr<Patch> PatchFlinkState(SavepointDraft& draft);

}  // namespace weir::rewrite
