#pragma once

#include "tools/inspect/rewrite/draft.h"
#include "tools/inspect/rewrite/patch/patch.h"

namespace weir::rewrite {

// Once it is finished, the draft lacks only Draft::TakeRestFrom(). Both must outlive the result.
// REQUIRES: source.RequireRewritableParts() passes.
std::unique_ptr<Patch> PatchSnapshot(Source& source, Draft& draft);

}  // namespace weir::rewrite
