#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "tools/job/batch.h"
#include "tools/job/worker.h"
#include "weir/function_ref.h"

namespace weir::tool {

// Brings events to the instances that own their key groups, in batches. Each instance does its work
// in order, beside the others, and none after a failure.
class Lanes {
 public:
  using Process = std::function<Status(std::uint32_t instance, const Batch& batch)>;

  Lanes(std::uint32_t parallelism, std::uint32_t key_groups, Process process);

  Status Send(const Event& event);

  // Runs `work` for all instances, after the events sent so far, and waits for it.
  Status ForEach(FunctionRef<Status(std::uint32_t instance)> work);

 private:
  struct Lane {
    static constexpr std::size_t kBatchesInFlight = 4;
    Batch batch;
    Worker worker{kBatchesInFlight};
  };

  Status SendBatch(std::uint32_t instance);

  const Process process_;
  const std::size_t batch_bytes_;
  std::vector<std::uint32_t> instance_of_group_;
  std::vector<Lane> lanes_;
};

}  // namespace weir::tool
