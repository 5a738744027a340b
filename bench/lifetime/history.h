#pragma once

#include <span>
#include <string>

#include "bench/lifetime/job.h"

namespace weir::bench::lifetime {

// Bytes written, uploaded and on disk, snapshot by snapshot. REQUIRES: at most four lives.
std::string HistoryAsCsv(std::span<const Life> lives);
std::string HistoryAsSvg(std::span<const Life> lives);

}  // namespace weir::bench::lifetime
