#pragma once

// Where the work of a replay went: its hot keys, and the load of key groups and instances.

#include <cstdint>
#include <string>

#include "tools/common/json_writer.h"
#include "tools/job/measurement.h"

namespace weir::tool {

std::string FormatSkew(const Measurement& run, std::uint32_t parallelism);

// Adds fields to an open object.
void WriteSkew(const Measurement& run, JsonWriter& json);

}  // namespace weir::tool
