#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/job/disk_watch.h"
#include "tools/job/lanes.h"
#include "tools/job/stream_job.h"
#include "weir/backend.h"
#include "weir/function_ref.h"
#include "weir/repository.h"

namespace weir::tool {

struct JobOptions {
  BackendOptions backend;  // For every instance. They share its budgets.
  Schema position_schema;
  std::optional<Snapshot> restore;
  std::optional<std::string> snapshots;  // Without a root, a snapshot is only frozen and drained.
  RepositoryOptions repository;
  bool estimate_uploads = false;  // Without a root, counts the bytes that one would be sent.
  bool download_first = false;
};

// A job on Weir, with a backend for each instance.
class BackendJob final : public StreamJob {
 public:
  struct Instance {
    std::uint32_t index = 0;
    std::unique_ptr<Backend> backend;
    std::unique_ptr<Task> task;
  };
  using TaskFactory = FunctionRef<Result<std::unique_ptr<Task>>(Backend&)>;

  // Opens or restores the backends. Nothing outside the working directory changes before Claim().
  static Result<std::unique_ptr<BackendJob>> Open(JobOptions options);

  // What the restored snapshot was given.
  Result<std::string> RestoredPosition();

  Result<bool> HasKeyedState();

  // If the restored snapshot is in the job's own root, continues its job and fences the process
  // that ran it. Call it once nothing can refuse the run, and before the first snapshot.
  Status Claim();

  // Fails if declaring this would rewrite a state that is too large for the local disk.
  Status CheckRoomToDeclare(const StateDescriptor& state);

  // How many timers an instance may fire before the job looks at NeedsSnapshot() again.
  std::size_t timers_at_a_time() const;

  // Gives each instance its task. It may be called again, to declare the states with other schemas.
  Status Start(TaskFactory make_task);

  Status Send(const Event& event) override { return lanes_.Send(event); }
  Status TakeSnapshot(std::string_view position) override;
  bool NeedsSnapshot() override;
  Status AwaitSnapshots() override;
  Result<Measurement> Finish(std::string_view position) override;

  // Runs `work` on the threads of all instances, after the events sent so far, and waits for it.
  Status ForEachInstance(FunctionRef<Status(Instance&)> work);

  // Visits the keyed state as it is now, on the calling thread.
  Status ForEachEntry(FunctionRef<Status(const StateEntry&)> visit);

  // The calling thread may use it until it sends an event. REQUIRES: none is under way.
  Task& TaskOf(KeyGroup group);

 private:
  using PendingCuts = std::vector<std::optional<PendingCut>>;

  explicit BackendJob(JobOptions options);
  Status OpenRepository();
  Status OpenBackends(const RestoreSource* source);
  Status ReopenBackends();
  void WatchDisk(const Instance& instance);
  Result<std::vector<Cut>> CurrentCuts(CutFiles files);
  Status PublishLater(PendingCuts cuts);
  Status Publish(const PendingCuts& cuts);
  Status Store(const PendingCuts& cuts);
  Status AwaitDrains(const PendingCuts& cuts);

  const JobOptions options_;
  std::vector<Instance> instances_;
  std::optional<DiskWatch> disk_watch_;
  Lanes lanes_;
  std::optional<Repository> repository_;
  std::chrono::steady_clock::time_point started_;
  std::set<std::string> previous_files_;  // For estimate_uploads.
  Measurement measured_;                  // Publish() owns snapshot_bytes and last_snapshot.
  // Two snapshots may be under way. They come last, because they need the backends open.
  std::shared_future<Status> older_snapshot_;
  std::shared_future<Status> newer_snapshot_;
};

}  // namespace weir::tool
