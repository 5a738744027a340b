#pragma once

#include "snapshot/query/scan.h"

namespace weir::query {

// A savepoint has neither filters nor Weir's schemas, so the query is put to each entry's JSON.
// Fails in the end if the state does not exist, or if no entry had one of the fields.
Status ScanSavepoint(const flink::Savepoint& savepoint, const Query& query, EntrySink& sink);

}  // namespace weir::query
