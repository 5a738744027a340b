#pragma once

// Reads the files that a part lists, wherever they are.

#include <memory>
#include <span>

#include "backend/part.h"
#include "lsm/table_set.h"
#include "state/operator_state.h"
#include "weir/function_ref.h"

namespace weir {

using FileFinder = FunctionRef<std::shared_ptr<const FileSource>(const StoredFile&)>;

// Reads nothing yet. A file gets one Table however often it is placed, and keeps the one that it
// has in `open`. Fails with kCorruption if the files of a run overlap.
Result<std::shared_ptr<const TableSet>> OpenTables(std::span<const PlacedTable> placed,
                                                   FileFinder find,
                                                   const std::shared_ptr<BlockCache>& cache,
                                                   const TableSet* open = nullptr);

// Reads the state's file, if it has one, and compares it with its hash.
Result<OperatorEntries> ReadOperatorEntries(const StoredOperatorState& state, FileFinder find);

}  // namespace weir
