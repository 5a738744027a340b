#pragma once

#include "tools/inspect/query/diff.h"

namespace weir::query {

// Compares what no line of a dump shows: operators, declarations and unnamed state. Weir's
// schemas and Flink's serializers have no common terms, so a snapshot and a savepoint are not.
Status DiffOutlines(const Source& before, const Source& after, DiffSink& sink);

}  // namespace weir::query
