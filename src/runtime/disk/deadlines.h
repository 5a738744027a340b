#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <stop_token>
#include <thread>

#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

// Stops calls that take too long, from one thread that is started for the first. Thread-safe.
class Deadlines {
 public:
  using Clock = std::chrono::steady_clock;

  // Runs `call`, and requests the stop if that has not returned in time.
  Status Run(Clock::time_point deadline, const std::stop_source& stop, FunctionRef<Status()> call);

 private:
  void Watch(const std::stop_token& ended);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  // Its second part only tells calls apart.
  std::map<std::pair<Clock::time_point, std::uint64_t>, std::stop_source> running_;
  std::uint64_t calls_ = 0;
  Clock::time_point next_look_ = Clock::time_point::max();
  std::jthread thread_;
};

}  // namespace weir
