#pragma once

#include "tools/inspect/query/source.h"
#include "tools/inspect/query/verify.h"

namespace weir::query {

// Weir's files and meta streams have checksums. `_metadata` and the rest of what Flink wrote have
// none, so they are checked against those and against each other, and the verdict lists what is
// left. Fails if the checkpoint is of a kind that cannot be read.
// REQUIRES: source.savepoint() is not null.
Status VerifyFlinkCheckpoint(Source& source, Verdict& verdict);

}  // namespace weir::query
