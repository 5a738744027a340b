#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "skew/load_tracker.h"
#include "tools/baseline/database.h"
#include "tools/job/lanes.h"
#include "tools/job/stream_job.h"
#include "weir/raw_state.h"

namespace weir::tool {

// A job on RocksDB, with a database and an equal share of the memory for each instance. Its
// snapshots are counted, but not stored.
class BaselineJob final : public StreamJob {
 public:
  struct Instance {
    Instance(std::uint32_t number, KeyGroupRange range)
        : index(number), groups(range), load(range) {}

    // Counts a write as a backend does.
    void Count(const Event& event, std::size_t value_bytes, WriteOutcome outcome);
    void CountBytes(const Event& event, std::size_t value_bytes, bool accepted);
    void CountClear(const Event& event);

    const std::uint32_t index;
    const KeyGroupRange groups;
    baseline::Database db;
    std::unique_ptr<Task> task;
    LoadTracker load;
    StateMetrics outcomes;
    std::uint64_t bytes_accepted = 0;
  };

  // The options are those of all instances together. Their directory must exist.
  static Result<std::unique_ptr<BaselineJob>> Open(const baseline::DatabaseOptions& options,
                                                   std::uint32_t parallelism);

  // Runs `work` for all instances, after the events sent so far, and waits for it. Each needs its
  // task before the first event. A failure of a database is a failure of the call.
  Status ForEachInstance(FunctionRef<Status(Instance&)> work);

  // Leaves out of the measurement what was done so far, such as loading a snapshot.
  Status StartMeasuring();

  Status Send(const Event& event) override { return lanes_.Send(event); }
  Status TakeSnapshot(std::string_view position) override;
  Status AwaitSnapshots() override { return {}; }
  Result<Measurement> Finish(std::string_view position) override;

 private:
  BaselineJob(std::uint32_t parallelism, std::uint32_t key_groups);

  std::vector<std::unique_ptr<Instance>> instances_;
  Lanes lanes_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Measurement measured_;
};

}  // namespace weir::tool
