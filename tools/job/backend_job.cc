#include "tools/job/backend_job.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/job/async.h"
#include "tools/job/root_check.h"
#include "weir/operator_state.h"

namespace weir::tool {
namespace {

using Clock = std::chrono::steady_clock;

Status Await(const std::shared_future<Status>& work) {
  return work.valid() ? work.get() : Status();
}

bool IsDone(const std::shared_future<Status>& work) {
  return !work.valid() || work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

Result<OperatorListState> PositionState(Backend& backend, const JobOptions& options) {
  return OperatorListState::Declare(backend,
                                    {.owner = options.backend.operator_id,
                                     .name = "position",
                                     .value_schema = options.position_schema},
                                    Redistribution::kSplit);
}

// What is on its way to the instances is not yet counted against a limit on the disk.
std::uint64_t BytesInFlight(const BackendOptions& options) {
  return options.local_disk ? options.local_disk->capacity() / 64 : UINT64_MAX;
}

Status LinkFiles(const std::vector<Cut>& cuts, std::span<const CutFile> wanted) {
  for (const CutFile& file : wanted) {
    for (const Cut& cut : cuts) {
      const auto found = std::ranges::find(cut.files(), file.id, &CutFile::id);
      if (found == cut.files().end()) continue;
      std::error_code error;
      std::filesystem::create_hard_link(found->path, file.path, error);
      if (error) std::filesystem::copy_file(found->path, file.path, error);
      if (!error) break;
      return Error(StatusCode::kIoError, "cannot copy {}: {}", Quote(found->path), error.message());
    }
  }
  return {};
}

}  // namespace

BackendJob::BackendJob(JobOptions options)
    : options_(std::move(options)),
      instances_(options_.backend.parallelism),
      lanes_(
          options_.backend.parallelism, options_.backend.key_groups,
          [this](std::uint32_t i, const Batch& batch) {
            Status status = instances_[i].task->Process(batch);
            WatchDisk(instances_[i]);
            return status;
          },
          BytesInFlight(options_.backend)) {
  if (options_.backend.local_disk) {
    disk_watch_.emplace(*options_.backend.local_disk, options_.backend.parallelism);
  }
  for (std::uint32_t i = 0; i < instances_.size(); ++i) instances_[i].index = i;
}

Result<std::unique_ptr<BackendJob>> BackendJob::Open(JobOptions options) {
  std::optional<RestoreSource> source;
  if (options.restore) {
    WEIR_ASSIGN_OR_RETURN(source, options.restore->Source(options.backend.operator_id));
    if (options.download_first) source->remote = nullptr;
  }
  std::unique_ptr<BackendJob> job(new BackendJob(std::move(options)));
  WEIR_RETURN_IF_ERROR(job->OpenRepository());
  WEIR_RETURN_IF_ERROR(job->OpenBackends(source ? &*source : nullptr));
  return job;
}

Status BackendJob::OpenRepository() {
  if (!options_.snapshots) return {};
  RepositoryOptions options = options_.repository;
  options.on_collector_failure = [](const Status& failure) {
    PrintNote(fmt::format("warning: the snapshot is stored, but cleaning up after it failed: {}",
                          failure.message()));
  };
  WEIR_ASSIGN_OR_RETURN(repository_, Repository::Open(*options_.snapshots, options));
  return {};
}

Status BackendJob::Claim() {
  if (!repository_ || !options_.restore) return {};
  Status claimed = repository_->Claim(*options_.restore);
  if (claimed.code() != StatusCode::kNotFound) return claimed;
  const std::string& uri = options_.restore->info().uri;
  WEIR_ASSIGN_OR_RETURN(const bool was_here, IsInRoot(uri, *options_.snapshots));
  // A snapshot in another root stays untouched, and this job becomes independent of it.
  if (!was_here) return {};
  return Error(
      StatusCode::kNotFound,
      "{} expired while this run started, so another is running the job; stop that one, or "
      "try again",
      Quote(uri));
}

Status BackendJob::OpenBackends(const RestoreSource* source) {
  return ForEachInstance([&](Instance& instance) -> Status {
    instance.task.reset();
    instance.backend.reset();
    BackendOptions options = options_.backend;
    options.instance = instance.index;
    WEIR_ASSIGN_OR_RETURN(instance.backend, source != nullptr ? Backend::Restore(options, *source)
                                                              : Backend::Open(options));
    if (disk_watch_) disk_watch_->Restart(instance.index, {}, 0);
    return {};
  });
}

// A schema can change only across a restore, so the instances restore from their own files.
Status BackendJob::ReopenBackends() {
  WEIR_RETURN_IF_ERROR(AwaitSnapshots());
  WEIR_ASSIGN_OR_RETURN(const std::vector<Cut> cuts, CurrentCuts(CutFiles::kOnDisk));
  for (const Instance& instance : instances_) measured_.Add(*instance.backend);
  RestoreSource source = {.fetch = [&](auto files) { return LinkFiles(cuts, files); }};
  for (const Cut& cut : cuts) source.descriptions.push_back(cut.description());
  return OpenBackends(&source);
}

Result<std::string> BackendJob::RestoredPosition() {
  // A split list deals its only entry to the first instance.
  WEIR_ASSIGN_OR_RETURN(const auto state, PositionState(*instances_[0].backend, options_));
  WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> entries, state.Get());
  if (entries.empty()) return Status(StatusCode::kIncompatible, "it holds no input position");
  return entries.front();
}

Result<bool> BackendJob::HasKeyedState() {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Cut> cuts, CurrentCuts(CutFiles::kAnywhere));
  for (const Cut& cut : cuts) {
    EntryCursor cursor = cut.Entries();
    WEIR_ASSIGN_OR_RETURN(const StateEntry* const entry, cursor.Next());
    if (entry != nullptr) return true;
  }
  return false;
}

// The old rows, a link to them and the new rows all count, and none can leave meanwhile.
Status BackendJob::CheckRoomToDeclare(const StateDescriptor& state) {
  if (!disk_watch_) return {};
  const auto is_rewritten = [&](const StateDescriptor& stored) {
    return stored.name == state.name && (stored.value_schema != state.value_schema ||
                                         stored.ttl.has_value() != state.ttl.has_value());
  };
  std::atomic<std::uint64_t> bytes = 0;
  WEIR_RETURN_IF_ERROR(ForEachInstance([&](Instance& instance) -> Status {
    if (std::ranges::none_of(instance.backend->states(), is_rewritten)) return {};
    WEIR_ASSIGN_OR_RETURN(const PendingCut drained, instance.backend->Snapshot());
    WEIR_RETURN_IF_ERROR(drained.Wait({}, CutFiles::kAnywhere).status());
    bytes += instance.backend->metrics().disk_bytes;
    return {};
  }));
  if (4 * bytes <= options_.backend.local_disk->capacity()) return {};
  return Error(
      StatusCode::kLimitExceeded,
      "other columns, or a --ttl that comes or goes, rewrite all {} of rows at once, which "
      "takes a --local-disk of four times that",
      FormatBytes(bytes));
}

// A batch has fewer events than this, so timers keep up with them.
std::size_t BackendJob::timers_at_a_time() const {
  return disk_watch_ ? lanes_.batch_bytes() / 32 : SIZE_MAX;
}

Status BackendJob::Start(TaskFactory make_task) {
  if (instances_[0].task) {
    WEIR_RETURN_IF_ERROR(ReopenBackends());
  } else {
    started_ = Clock::now();
  }
  return ForEachInstance([&](Instance& instance) -> Status {
    WEIR_ASSIGN_OR_RETURN(instance.task, make_task(*instance.backend));
    return {};
  });
}

Status BackendJob::ForEachInstance(FunctionRef<Status(Instance&)> work) {
  return lanes_.ForEach([&](std::uint32_t i) {
    Status status = work(instances_[i]);
    WatchDisk(instances_[i]);
    return status;
  });
}

void BackendJob::WatchDisk(const Instance& instance) {
  if (!disk_watch_ || !instance.task) return;
  disk_watch_->Note(instance.index, instance.backend->metrics(), instance.task->cleared_bytes());
}

bool BackendJob::NeedsSnapshot() {
  return disk_watch_ && disk_watch_->HasNews() &&
         disk_watch_->NeedsSnapshot(!IsDone(newer_snapshot_));
}

Task& BackendJob::TaskOf(KeyGroup group) {
  const BackendOptions& backend = options_.backend;
  return *instances_[InstanceOfGroup(group, backend.parallelism, backend.key_groups)].task;
}

Status BackendJob::TakeSnapshot(std::string_view position) {
  PendingCuts cuts(instances_.size());
  std::vector<std::chrono::nanoseconds> pauses(instances_.size());
  WEIR_RETURN_IF_ERROR(ForEachInstance([&](Instance& instance) -> Status {
    // A position that is never stored would only add to the bytes that are measured.
    if (repository_) {
      WEIR_ASSIGN_OR_RETURN(const auto state, PositionState(*instance.backend, options_));
      WEIR_RETURN_IF_ERROR(state.Clear());
      if (instance.index == 0) WEIR_RETURN_IF_ERROR(state.Append(position));
    }
    const Clock::time_point before = Clock::now();
    WEIR_ASSIGN_OR_RETURN(cuts[instance.index], instance.backend->Snapshot());
    pauses[instance.index] = Clock::now() - before;
    if (disk_watch_) {
      disk_watch_->Restart(instance.index, instance.backend->metrics(),
                           instance.task->cleared_bytes());
    }
    return {};
  }));
  measured_.pauses.push_back(std::ranges::max(pauses));
  return PublishLater(std::move(cuts));
}

Status BackendJob::PublishLater(PendingCuts cuts) {
  const Clock::time_point before = Clock::now();
  // A limited disk has room for only one snapshot beside what is being written.
  WEIR_RETURN_IF_ERROR(Await(disk_watch_ ? newer_snapshot_ : older_snapshot_));
  measured_.snapshot_wait += Clock::now() - before;
  if (IsDone(newer_snapshot_)) WEIR_RETURN_IF_ERROR(Await(newer_snapshot_));

  // A future keeps its arguments, so they are moved out of it, lest the chain keep every cut.
  const auto publish = [this](std::shared_future<Status>&& earlier, PendingCuts&& own) -> Status {
    const PendingCuts taken = std::move(own);
    WEIR_RETURN_IF_ERROR(Await(std::exchange(earlier, {})));
    return Publish(taken);
  };
  WEIR_ASSIGN_OR_RETURN(auto started, Async(publish, newer_snapshot_, std::move(cuts)));
  older_snapshot_ = std::exchange(newer_snapshot_, std::move(started));
  return {};
}

Status BackendJob::AwaitSnapshots() { return Await(newer_snapshot_); }

Status BackendJob::Publish(const PendingCuts& cuts) {
  Status status = repository_ ? Store(cuts) : AwaitDrains(cuts);
  if (status.code() != StatusCode::kFenced) return status;
  return Error(StatusCode::kFenced,
               "another run has resumed this job from {}, so this one stops here: {}",
               Quote(*options_.snapshots), status.message());
}

Status BackendJob::Store(const PendingCuts& cuts) {
  WEIR_ASSIGN_OR_RETURN(const auto snapshot, repository_->Begin({options_.backend.operator_id}));
  for (const auto& cut : cuts) snapshot.Add(*cut);
  WEIR_ASSIGN_OR_RETURN(const SnapshotInfo info, snapshot.Publish());
  measured_.snapshot_bytes += info.uploaded_bytes;
  measured_.last_snapshot = info.uri;
  return {};
}

Status BackendJob::AwaitDrains(const PendingCuts& cuts) {
  std::set<std::string> files;
  for (const auto& pending : cuts) {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, pending->Wait({}, CutFiles::kAnywhere));
    if (!options_.estimate_uploads) continue;
    measured_.snapshot_bytes += cut.description().size();
    for (const CutFile& file : cut.files()) {
      const bool is_new = files.insert(file.id).second && !previous_files_.contains(file.id);
      if (is_new) measured_.snapshot_bytes += file.size;
    }
  }
  previous_files_ = std::move(files);
  return {};
}

Result<Measurement> BackendJob::Finish(std::string_view position) {
  WEIR_RETURN_IF_ERROR(TakeSnapshot(position));
  WEIR_RETURN_IF_ERROR(AwaitSnapshots());
  WEIR_RETURN_IF_ERROR(
      ForEachInstance([](Instance& instance) { return instance.backend->Flush(); }));
  Measurement measurement = measured_;
  if (repository_) measurement.collector_failures = repository_->collector_failures();
  measurement.elapsed = Clock::now() - started_;
  std::ranges::sort(measurement.pauses);
  for (const Instance& instance : instances_) measurement.Add(*instance.backend);
  return measurement;
}

Result<std::vector<Cut>> BackendJob::CurrentCuts(CutFiles files) {
  WEIR_RETURN_IF_ERROR(ForEachInstance([](Instance&) { return Status(); }));
  std::vector<Cut> cuts;
  for (const Instance& instance : instances_) {
    WEIR_ASSIGN_OR_RETURN(const PendingCut pending, instance.backend->Snapshot());
    WEIR_ASSIGN_OR_RETURN(Cut cut, pending.Wait({}, files));
    cuts.push_back(std::move(cut));
  }
  return cuts;
}

Status BackendJob::ForEachEntry(FunctionRef<Status(const StateEntry&)> visit) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Cut> cuts, CurrentCuts(CutFiles::kAnywhere));
  for (const Cut& cut : cuts) {
    for (EntryCursor cursor = cut.Entries();;) {
      WEIR_ASSIGN_OR_RETURN(const StateEntry* const entry, cursor.Next());
      if (entry == nullptr) break;
      WEIR_RETURN_IF_ERROR(visit(*entry));
    }
  }
  return {};
}

}  // namespace weir::tool
