#include "tools/job/baseline_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

namespace weir::tool {
namespace {

using Clock = std::chrono::steady_clock;

struct LoadSubject {
  KeyGroup group() const { return event.group; }
  std::string_view key() const { return event.key; }

  const Event& event;
};

}  // namespace

void BaselineJob::Instance::Count(const Event& event, std::size_t value_bytes,
                                  WriteOutcome outcome) {
  load.CountOperation(LoadSubject{event});
  CountBytes(event, value_bytes, outcome == WriteOutcome::kWritten);
  if (outcome == WriteOutcome::kWritten) {
    ++outcomes.written;
  } else {
    ++(outcome == WriteOutcome::kStale ? outcomes.skipped_stale : outcomes.skipped_unchanged);
  }
}

void BaselineJob::Instance::CountBytes(const Event& event, std::size_t value_bytes, bool accepted) {
  const std::size_t bytes = event.key.size() + value_bytes;
  load.CountBytes(LoadSubject{event}, bytes);
  if (accepted) bytes_accepted += bytes;
}

void BaselineJob::Instance::CountClear(const Event& event) {
  load.CountOperation(LoadSubject{event});
}

BaselineJob::BaselineJob(std::uint32_t parallelism, std::uint32_t key_groups)
    : lanes_(parallelism, key_groups, [this](std::uint32_t i, const Batch& batch) {
        WEIR_RETURN_IF_ERROR(instances_[i]->task->Process(batch));
        return instances_[i]->db.status();
      }) {
  for (std::uint32_t i = 0; i < parallelism; ++i) {
    instances_.push_back(
        std::make_unique<Instance>(i, RangeOfInstance(i, parallelism, key_groups)));
  }
}

Result<std::unique_ptr<BaselineJob>> BaselineJob::Open(const baseline::DatabaseOptions& options,
                                                       std::uint32_t parallelism) {
  std::unique_ptr<BaselineJob> job(new BaselineJob(parallelism, options.key_groups));
  WEIR_RETURN_IF_ERROR(job->ForEachInstance([&](Instance& instance) {
    baseline::DatabaseOptions own = options;
    own.directory += fmt::format("/rocksdb-{}", instance.index);
    own.memory /= parallelism;
    return instance.db.Open(own);
  }));
  return job;
}

Status BaselineJob::ForEachInstance(FunctionRef<Status(Instance&)> work) {
  return lanes_.ForEach([&](std::uint32_t i) {
    WEIR_RETURN_IF_ERROR(work(*instances_[i]));
    return instances_[i]->db.status();
  });
}

Status BaselineJob::StartMeasuring() {
  WEIR_RETURN_IF_ERROR(ForEachInstance([](Instance& instance) {
    instance.db.Settle();
    instance.db.TakeMetrics();
    return Status();
  }));
  started_ = Clock::now();
  return {};
}

Status BaselineJob::TakeSnapshot(std::string_view) {
  std::atomic<std::uint64_t> bytes = 0;
  std::vector<std::chrono::nanoseconds> pauses(instances_.size());
  WEIR_RETURN_IF_ERROR(ForEachInstance([&](Instance& instance) {
    const Clock::time_point before = Clock::now();
    bytes += instance.db.Checkpoint();
    pauses[instance.index] = Clock::now() - before;
    return Status();
  }));
  measured_.snapshot_bytes += bytes;
  measured_.pauses.push_back(std::ranges::max(pauses));
  return {};
}

Result<Measurement> BaselineJob::Finish(std::string_view position) {
  WEIR_RETURN_IF_ERROR(TakeSnapshot(position));
  WEIR_RETURN_IF_ERROR(ForEachInstance([](Instance& instance) {
    instance.db.Settle();
    return Status();
  }));
  Measurement measurement = measured_;
  measurement.elapsed = Clock::now() - started_;
  std::ranges::sort(measurement.pauses);
  for (const auto& instance : instances_) {
    Load load = instance->load.Summary();
    load.groups = instance->load.groups();
    Metrics metrics = instance->db.TakeMetrics();
    metrics.states = {instance->outcomes};
    metrics.bytes_offered = load.total.bytes;
    metrics.bytes_accepted = instance->bytes_accepted;
    measurement.Add(metrics, load, instance->groups);
  }
  return measurement;
}

}  // namespace weir::tool
