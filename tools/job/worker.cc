#include "tools/job/worker.h"

#include <utility>

namespace weir::tool {

Worker::Worker(std::size_t capacity) : capacity_(capacity), thread_([this] { Run(); }) {}

Worker::~Worker() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  posted_.notify_one();
}

Status Worker::Post(std::function<Status()> work) {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return queue_.size() < capacity_; });
  WEIR_RETURN_IF_ERROR(failure_);
  queue_.push_back(std::move(work));
  lock.unlock();
  posted_.notify_one();
  return {};
}

Status Worker::Wait() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return queue_.empty(); });
  return failure_;
}

void Worker::Run() {
  std::unique_lock lock(mutex_);
  while (failure_.ok()) {
    posted_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    std::function<Status()> work = std::move(queue_.front());
    lock.unlock();
    Status status = std::exchange(work, nullptr)();
    lock.lock();
    failure_ = std::move(status);
    queue_.pop_front();
    if (!failure_.ok()) queue_.clear();
    finished_.notify_one();
  }
}

}  // namespace weir::tool
