#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <vector>

#include "tools/job/batch.h"
#include "weir/function_ref.h"

namespace weir::tool {

// Brings events to the instances that own their key groups, in batches. Each instance does its work
// in order, beside the others, and none after a failure.
class Lanes {
 public:
  using Process = std::function<Status(std::uint32_t instance, const Batch& batch)>;

  // One batch for each instance takes about `bytes_in_flight`, or less.
  Lanes(std::uint32_t parallelism, std::uint32_t key_groups, Process process,
        std::uint64_t bytes_in_flight = UINT64_MAX);

  std::size_t batch_bytes() const { return batch_bytes_; }

  Status Send(const Event& event);

  // Runs `work` for all instances, after the events sent so far, and waits for it.
  Status ForEach(FunctionRef<Status(std::uint32_t instance)> work);

 private:
  struct Lane {
    // Waits for what is running, and returns the lane's first failure.
    const Status& Wait();

    Batch batch;  // Fills while the one before it runs.
    std::future<Status> running;
    Status failure;
  };

  // Starts on the lane's batch, and then on `work` if there is any.
  const Status& Start(std::uint32_t instance, const FunctionRef<Status(std::uint32_t)>* work);

  const Process process_;
  const std::size_t batch_bytes_;
  std::vector<std::uint32_t> instance_of_group_;
  std::vector<Lane> lanes_;
};

}  // namespace weir::tool
