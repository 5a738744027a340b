#include "tools/job/lanes.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace weir::tool {

Lanes::Lanes(std::uint32_t parallelism, std::uint32_t key_groups, Process process)
    : process_(std::move(process)),
      // Large enough to make the hand-over cheap, and small enough for many instances.
      batch_bytes_(std::clamp<std::size_t>((2 << 20) / parallelism, 8 << 10, 128 << 10)),
      lanes_(parallelism) {
  for (KeyGroup group = 0; group < key_groups; ++group) {
    instance_of_group_.push_back(InstanceOfGroup(group, parallelism, key_groups));
  }
}

Status Lanes::Send(const Event& event) {
  const std::uint32_t instance = instance_of_group_[event.group];
  Batch& batch = lanes_[instance].batch;
  batch.Add(event);
  return batch.bytes() < batch_bytes_ ? Status() : SendBatch(instance);
}

Status Lanes::SendBatch(std::uint32_t instance) {
  Lane& lane = lanes_[instance];
  if (lane.batch.bytes() == 0) return {};
  Batch full = std::exchange(lane.batch, {});
  lane.batch.Reserve(batch_bytes_ + batch_bytes_ / 8);
  return lane.worker.Post(
      [this, instance, batch = std::move(full)] { return process_(instance, batch); });
}

Status Lanes::ForEach(FunctionRef<Status(std::uint32_t)> work) {
  // Every worker must be done with `work` before this returns, whatever fails. A worker keeps its
  // failure, so Wait() reports those of the other two calls.
  for (std::uint32_t instance = 0; instance < lanes_.size(); ++instance) {
    std::ignore = SendBatch(instance);
    std::ignore = lanes_[instance].worker.Post([instance, work] { return work(instance); });
  }
  Status first_failure;
  for (Lane& lane : lanes_) {
    Status status = lane.worker.Wait();
    if (first_failure.ok()) first_failure = std::move(status);
  }
  return first_failure;
}

}  // namespace weir::tool
