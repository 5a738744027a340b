#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/input/byte_source.h"
#include "tools/job/measurement.h"
#include "tools/replay/options.h"
#include "weir/repository.h"

namespace weir::tool {

struct ReplayResult {
  Measurement measurement;
  std::vector<std::string> key_names;  // As the input spells them.
  std::uint64_t first_row = 0;         // How many rows earlier runs had read.
  bool follows_end = false;  // An earlier run came to the end of the input, and closed its windows.
  std::uint64_t skipped_lines = 0;
  std::string warning;                      // Of the reader.
  std::vector<std::string> uncompared;      // Columns about Kafka's messages that are no content.
  std::vector<SnapshotInterval> intervals;  // With --compare: some that suit the events.
  bool stopped = false;                     // By --stop-after.
};

// One pass over the input. `restore` stands for options.restore, and `directory` for
// options.work_directory. `label` names the pass on the progress bar.
Result<ReplayResult> Replay(const ReplayOptions& options, input::ByteSources sources,
                            const std::optional<Snapshot>& restore, const std::string& directory,
                            const std::string& label);

}  // namespace weir::tool
