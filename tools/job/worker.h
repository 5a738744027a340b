#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "weir/status.h"

namespace weir::tool {

// A thread that does work in the order given. After a failure it drops all further work, and every
// call returns that failure. One thread drives it.
class Worker {
 public:
  explicit Worker(std::size_t capacity);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();  // Drops the work that has not begun.

  // Waits while `capacity` pieces of work are unfinished.
  Status Post(std::function<Status()> work);

  // Waits until all are finished.
  Status Wait();

 private:
  void Run();

  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::deque<std::function<Status()>> queue_;  // The running piece stays at the front.
  Status failure_;
  bool stopping_ = false;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace weir::tool
