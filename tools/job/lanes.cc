#include "tools/job/lanes.h"

#include <algorithm>
#include <utility>

#include "tools/job/async.h"

namespace weir::tool {

Lanes::Lanes(std::uint32_t parallelism, std::uint32_t key_groups, Process process,
             std::uint64_t bytes_in_flight)
    : process_(std::move(process)),
      // Large enough to pay for a thread, and small enough for many instances.
      batch_bytes_(std::min<std::uint64_t>(
          std::clamp<std::size_t>((8 << 20) / parallelism, 16 << 10, 256 << 10),
          bytes_in_flight / parallelism)),
      lanes_(parallelism) {
  for (KeyGroup group = 0; group < key_groups; ++group) {
    instance_of_group_.push_back(InstanceOfGroup(group, parallelism, key_groups));
  }
}

Status Lanes::Send(const Event& event) {
  const std::uint32_t instance = instance_of_group_[event.group];
  Batch& batch = lanes_[instance].batch;
  batch.Add(event);
  if (batch.bytes() < batch_bytes_) return {};
  Status started = Start(instance, nullptr);
  batch.Reserve(batch_bytes_ + batch_bytes_ / 8);
  return started;
}

Status Lanes::ForEach(FunctionRef<Status(std::uint32_t)> work) {
  // Every lane must be done with `work` before this returns, whatever fails.
  for (std::uint32_t instance = 0; instance < lanes_.size(); ++instance) Start(instance, &work);
  Status first_failure;
  for (Lane& lane : lanes_) {
    if (!lane.Wait().ok() && first_failure.ok()) first_failure = lane.failure;
  }
  return first_failure;
}

const Status& Lanes::Start(std::uint32_t instance, const FunctionRef<Status(std::uint32_t)>* work) {
  Lane& lane = lanes_[instance];
  if (!lane.Wait().ok()) return lane.failure;
  auto running = Async([this, instance, work, batch = std::exchange(lane.batch, {})]() -> Status {
    if (batch.bytes() > 0) WEIR_RETURN_IF_ERROR(process_(instance, batch));
    return work != nullptr ? (*work)(instance) : Status();
  });
  lane.failure = running.status();
  if (running.ok()) lane.running = *std::move(running);
  return lane.failure;
}

const Status& Lanes::Lane::Wait() {
  if (running.valid()) failure = running.get();
  return failure;
}

}  // namespace weir::tool
