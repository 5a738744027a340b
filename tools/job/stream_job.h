#pragma once

#include <cstdint>
#include <string_view>

#include "tools/job/batch.h"
#include "tools/job/measurement.h"
#include "weir/status.h"

namespace weir::tool {

// What one instance does with its events.
class Task {
 public:
  virtual ~Task() = default;
  virtual Status Process(const Batch& batch) = 0;

  // About how much its removals have written so far, which a backend does not count.
  virtual std::uint64_t cleared_bytes() const { return 0; }
};

// The smallest engine that keeps state: one operator, whose instances run side by side. The thread
// that reads the input drives it.
class StreamJob {
 public:
  virtual ~StreamJob() = default;

  virtual Status Send(const Event& event) = 0;

  // Of the state after the events sent so far, with the input's position. It may be completed in
  // the background.
  virtual Status TakeSnapshot(std::string_view position) = 0;

  // Whether the job cannot go much further without one. It is cheap enough for every event.
  virtual bool NeedsSnapshot() { return false; }

  // Waits until every snapshot is complete.
  virtual Status AwaitSnapshots() = 0;

  // Takes the last snapshot, and waits for compaction. The caller counts the events and keys.
  virtual Result<Measurement> Finish(std::string_view position) = 0;
};

}  // namespace weir::tool
