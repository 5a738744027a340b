#include "runtime/disk/deadlines.h"

#include <absl/cleanup/cleanup.h>
#include <pthread.h>

#include <system_error>

#include "base/error.h"

namespace weir {

Status Deadlines::Run(Clock::time_point deadline, const std::stop_source& stop,
                      FunctionRef<Status()> call) {
  std::unique_lock lock(mutex_);
  try {
    if (!thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& end) { Watch(end); });
  } catch (const std::system_error& error) {
    return Error(StatusCode::kOutOfMemory, "cannot start a thread: {}", error.code().message());
  }
  const std::pair key(deadline, ++calls_);
  running_.emplace(key, stop);
  if (deadline < next_look_) {
    next_look_ = deadline;
    changed_.notify_all();
  }
  lock.unlock();
  const absl::Cleanup forget = [&] {
    lock.lock();
    running_.erase(key);
  };
  return call();
}

void Deadlines::Watch(const std::stop_token& ended) {
  pthread_setname_np(pthread_self(), "weir-deadlines");
  std::unique_lock lock(mutex_);
  while (!ended.stop_requested()) {
    const Clock::time_point look = next_look_ =
        running_.empty() ? Clock::time_point::max() : running_.begin()->first.first;
    const auto is_sooner = [&] { return next_look_ < look; };
    if (running_.empty()) {
      changed_.wait(lock, ended, is_sooner);
    } else if (look > Clock::now()) {
      changed_.wait_until(lock, ended, look, is_sooner);
    } else {
      std::stop_source late = std::move(running_.extract(running_.begin()).mapped());
      lock.unlock();
      late.request_stop();
      lock.lock();
    }
  }
}

}  // namespace weir
