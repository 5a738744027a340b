#pragma once

#include "tools/inspect/query/inquiry.h"
#include "tools/inspect/query/scan.h"
#include "tools/inspect/query/state_layout.h"

namespace weir::query {

// REQUIRES, for both: source.is_kafka_store()

// It ends at the first entry whose bytes do not fit a serde, since the next might fit by chance.
Status ScanKafkaStore(Source& source, Inquiry& inquiry, EntrySink& sink);

Result<StateLayout> LayoutOfKafkaStore(const Source& source);

}  // namespace weir::query
