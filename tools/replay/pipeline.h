#pragma once

#include <cstdint>
#include <memory>

#include "tools/input/row_reader.h"
#include "tools/job/job.h"
#include "tools/replay/bookmark.h"
#include "tools/replay/options.h"
#include "tools/replay/output.h"

namespace weir::tool {

// What a replay computes. It runs on the reading thread, and directs the job's tasks.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  // Declares the states, and then writes the output's header.
  virtual Status Start(std::int64_t watermark) = 0;

  // `event` has its key, times and home group.
  virtual Status Send(const input::Row& row, Event event) = 0;

  // Brings every instance to the watermark, and leaves nothing in flight.
  virtual Status Settle(std::int64_t watermark) = 0;

  // Adds what the job cannot count. REQUIRES: the job has finished, and `events` is set.
  virtual Status Complete(Measurement& measurement) = 0;
};

// All of it must outlive the pipeline, and `output` the job too.
struct PipelineContext {
  const ReplayOptions& options;
  const input::RowReader& reader;
  const Bookmark& bookmark;
  ParallelJob& job;
  Output& output;
};

std::unique_ptr<Pipeline> KeepLatestRows(const PipelineContext& context);
std::unique_ptr<Pipeline> CountInWindows(const PipelineContext& context);

// The least watermark under which no event can add to a window that the end of the input closed.
// `latest` is the highest time in the input, and `watermark` the one before the end.
std::int64_t WatermarkAfterEnd(const WindowFlag& window, std::int64_t latest,
                               std::int64_t watermark);

}  // namespace weir::tool
