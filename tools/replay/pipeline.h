#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tools/input/row_reader.h"
#include "tools/job/backend_job.h"
#include "tools/job/baseline_job.h"
#include "tools/replay/bookmark.h"
#include "tools/replay/options.h"
#include "tools/replay/output.h"
#include "weir/windows.h"

namespace weir::tool {

// The inputs of events other than rows.
inline constexpr std::uint32_t kHandedOver =
    1;  // Its value is a HandedOverRow or HandedOverWindow.
inline constexpr std::uint32_t kDelete = 2;
inline constexpr std::uint32_t kClear = 3;       // Of one key by a truncate.
inline constexpr std::uint32_t kMoveOut = 4;     // Of the key that an update takes its row from.
inline constexpr std::uint32_t kPartialRow = 5;  // Some of its values are unavailable.

inline bool Removes(const Event& event) {
  return event.input == kDelete || event.input == kClear || event.input == kMoveOut;
}

// The time of a delete that has none.
inline constexpr std::int64_t kNoTime = INT64_MIN;

using KeyTest = FunctionRef<bool(std::string_view key)>;

// What a replay computes. It runs on the reading thread, and directs the job's tasks.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  // Declares the states, and then writes the output's header.
  virtual Status Start(std::int64_t watermark) = 0;

  // `event` has its key, times and home group.
  virtual Status Send(const input::InputRow& row, Event event) = 0;

  // Applies `event` to each key that has a row and passes the test. Between two keys it may call
  // `make_room`, which may take a snapshot. REQUIRES: the pipeline is settled.
  virtual Status ClearKeys(KeyTest /*test*/, Event /*event*/, FunctionRef<Status()> /*make_room*/) {
    return {};
  }

  // Brings every instance to the watermark, and leaves nothing in flight.
  virtual Status Settle(std::int64_t watermark) = 0;

  // One step of that, after which the job can take a snapshot. Returns whether it needs more.
  virtual Result<bool> SettleSome(std::int64_t watermark) {
    WEIR_RETURN_IF_ERROR(Settle(watermark));
    return false;
  }

  // Adds what the job cannot count. REQUIRES: the job has finished, and `events` and `removals` are
  // set.
  virtual Status Complete(Measurement& measurement) = 0;
};

// A pipeline on Weir, which alone can read a snapshot.
class BackendPipeline : public Pipeline {
 public:
  using Receiver = FunctionRef<Status(std::string_view key, std::string_view handed_over)>;

  // Gives all state to the baseline, as a HandedOverRow or HandedOverWindow at a time. The job is
  // of no use afterwards.
  virtual Status HandOver(Receiver receive) = 0;
};

struct HandedOverRow {
  std::optional<std::string> value;      // None for a key that was cleared.
  std::int64_t refreshed = 0;            // Under a TTL.
  std::optional<std::int64_t> accepted;  // By the time filter.
  WEIR_FIELDS(HandedOverRow, value, refreshed, accepted);
};

using HandedOverWindow = std::pair<Window, std::uint64_t>;

// All of it must outlive the pipeline, and `output` the job too.
struct PipelineContext {
  const ReplayOptions& options;
  const input::RowReader& reader;
  const Bookmark& bookmark;
  Output& output;
};

std::unique_ptr<BackendPipeline> KeepLatestRows(const PipelineContext& context, BackendJob& job);
std::unique_ptr<BackendPipeline> CountInWindows(const PipelineContext& context, BackendJob& job);

// The same on RocksDB.
std::unique_ptr<Pipeline> KeepLatestRows(const PipelineContext& context, BaselineJob& job);
std::unique_ptr<Pipeline> CountInWindows(const PipelineContext& context, BaselineJob& job);

// How many states the databases of KeepLatestRows() must have.
int StatesForLatestRows(Filter filter);

// The least watermark under which no event can add to a window that the end of the input closed.
// `latest` is the highest time in the input, and `watermark` the one before the end.
std::int64_t WatermarkAfterEnd(const WindowShape& window, std::int64_t latest,
                               std::int64_t watermark);

}  // namespace weir::tool
