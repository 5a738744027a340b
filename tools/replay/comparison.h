#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/job/report.h"
#include "tools/replay/replay.h"

namespace weir::tool {

struct Comparison {
  ReplayResult asked;  // The run that the flags describe.
  std::vector<ComparedRun> runs;
  std::vector<ComparedInterval> intervals;  // If the flags give none.
};

// The passes of --compare. It fails unless they agree. The arguments are as for Replay().
Result<Comparison> Compare(const ReplayOptions& options, input::ByteSources sources,
                           const std::optional<Snapshot>& restore, const std::string& directory);

}  // namespace weir::tool
