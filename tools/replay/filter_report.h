#pragma once

// The columns that defeat the content filter, and what leaving them out would save.

#include <string>

#include "tools/common/json_writer.h"
#include "tools/job/measurement.h"
#include "tools/replay/options.h"

namespace weir::tool {

std::string FormatVolatileColumns(const Measurement& run, const ReplayOptions& options);

// Adds a field to an open object.
void WriteVolatileColumns(const Measurement& run, JsonWriter& json);

}  // namespace weir::tool
