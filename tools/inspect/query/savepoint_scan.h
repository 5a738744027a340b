#pragma once

#include "tools/inspect/query/inquiry.h"
#include "tools/inspect/query/scan.h"

namespace weir::query {

// Flink's state has no filters, so the query is put to each entry.
// Fails in the end if the state does not exist, if no entry had one of the fields, or if the key or
// an operand fitted the type of none. REQUIRES: the query has its operator as a dump names it.
Status ScanSavepoint(const flink::Savepoint& savepoint, Inquiry& inquiry, EntrySink& sink);

}  // namespace weir::query
