#include "snapshot/object_store/parallel_parts.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "runtime/thread_pool.h"
#include "snapshot/object_store/cancel.h"

namespace weir {

Status ForEachPart(std::uint64_t count, int parallelism, const std::stop_token& cancel,
                   FunctionRef<Status(std::uint64_t part, const std::stop_token&)> work) {
  std::stop_source stop;
  const std::stop_callback forward(cancel, [&] { stop.request_stop(); });
  std::atomic<std::uint64_t> next = 0;
  Status failure;  // Written only by the thread that is first to request the stop.
  const auto take_parts = [&] {
    for (std::uint64_t part = next++; part < count && !stop.stop_requested(); part = next++) {
      Status status = CatchOutOfMemory([&] { return work(part, stop.get_token()); });
      if (!status.ok() && stop.request_stop()) failure = std::move(status);
    }
  };

  const std::uint64_t workers = std::min<std::uint64_t>(count, parallelism);
  ThreadPool threads(workers);
  ThreadPool::Group helpers(threads);
  for (std::uint64_t helper = 1; helper < workers; ++helper) {
    // Fewer threads do the same work.
    if (!helpers.Post(ThreadPool::Priority::kUrgent, take_parts).ok()) break;
  }
  take_parts();
  helpers.CancelAndWait();
  return failure.ok() ? CheckCancelled(cancel) : std::move(failure);
}

}  // namespace weir
