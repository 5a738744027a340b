#pragma once

#include "tools/inspect/rewrite/flink/savepoint_draft.h"

namespace weir::rewrite {

// Gives the draft its source's keyed state, which is in Weir's own files, in the canonical format.
Status ExportCanonical(SavepointDraft& draft);

}  // namespace weir::rewrite
