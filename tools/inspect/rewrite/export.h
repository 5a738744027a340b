#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/inspect/rewrite/draft.h"

namespace weir::rewrite {

struct ExportOptions {
  // Each state's entries are dealt into files in the order of those fields that it has. A list goes
  // by its first element. The files get filters for these fields, indexed or not.
  std::vector<std::string> cluster_by;
  // Without it, files are as large as they may be, or with clustering about 64 to an operator.
  std::optional<std::uint64_t> file_entries;
};

// Adds a copy of the snapshot that holds each live key once, and nothing else.
Status Export(Source& source, const ExportOptions& options, Draft& draft);

}  // namespace weir::rewrite
