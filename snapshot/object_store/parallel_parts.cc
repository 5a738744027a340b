#include "snapshot/object_store/parallel_parts.h"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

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
      Status status = work(part, stop.get_token());
      if (!status.ok() && stop.request_stop()) failure = std::move(status);
    }
  };

  std::vector<std::jthread> threads;
  while (threads.size() + 1 < std::min<std::uint64_t>(count, parallelism)) {
    try {
      threads.emplace_back(take_parts);
    } catch (const std::system_error&) {
      break;  // Fewer threads do the same work.
    }
  }
  take_parts();
  threads.clear();
  return failure.ok() ? CheckCancelled(cancel) : std::move(failure);
}

}  // namespace weir
