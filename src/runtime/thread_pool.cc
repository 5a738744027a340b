#include "runtime/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/check.h"
#include "base/error.h"

namespace weir {
namespace {

// Else a steady stream of urgent tasks would starve the others.
constexpr std::size_t kMaxOvertakings = 16;

// A batch thread gets its fair share, but does not take the core of the writer that wakes it.
void EnterBackground() {
  const sched_param priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
  pthread_setname_np(pthread_self(), "weir");
}

}  // namespace

ThreadPool::ThreadPool(std::size_t max_threads) : max_threads_(max_threads) {}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    WEIR_CHECK(urgent_.empty() && patient_.empty() && running_ == 0);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

Status ThreadPool::Group::Post(Priority priority, std::function<void()> task) {
  const std::lock_guard lock(pool_.mutex_);
  std::deque<Task>& queue = priority == Priority::kUrgent ? pool_.urgent_ : pool_.patient_;
  queue.push_back({this, std::move(task)});
  Status status = CatchOutOfMemory([&] { return pool_.EnsureThread(); });
  if (!status.ok() && pool_.threads_.empty()) {
    queue.pop_back();
    return status;
  }
  pool_.posted_.notify_one();
  return {};
}

void ThreadPool::Group::CancelAndWait() {
  std::unique_lock lock(pool_.mutex_);
  pool_.finished_.wait(lock, [&] {
    // Each time, as a running task may have posted another.
    for (std::deque<Task>* queue : {&pool_.urgent_, &pool_.patient_}) {
      std::erase_if(*queue, [&](const Task& task) { return task.group == this; });
    }
    return running_ == 0;
  });
}

bool ThreadPool::has_backlog() {
  const std::lock_guard lock(mutex_);
  return PatientThatMayStart() < patient_.size() ||
         running_ + urgent_.size() + patient_.size() > threads_.size();
}

std::size_t ThreadPool::PatientThatMayStart() const {
  return std::min(patient_.size(), (max_threads_ + 1) / 2 - running_patient_);
}

Status ThreadPool::EnsureThread() {
  const std::size_t wanted = running_ + urgent_.size() + PatientThatMayStart();
  if (threads_.size() >= wanted) return {};
  if (threads_.size() == max_threads_) return {StatusCode::kLimitExceeded, "no thread is left"};
  try {
    threads_.emplace_back([this] { Work(); });
  } catch (const std::system_error& error) {
    return Error(StatusCode::kOutOfMemory, "cannot start a thread: {}", error.code().message());
  }
  return {};
}

void ThreadPool::Work() {
  EnterBackground();
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [&] { return stopping_ || !urgent_.empty() || PatientThatMayStart() > 0; });
    if (stopping_) return;
    const bool patient =
        PatientThatMayStart() > 0 && (urgent_.empty() || ++overtakings_ > kMaxOvertakings);
    if (patient) overtakings_ = 0;
    std::deque<Task>& queue = patient ? patient_ : urgent_;
    Task task = std::move(queue.front());
    queue.pop_front();

    ++running_;
    ++task.group->running_;
    running_patient_ += patient ? 1 : 0;
    lock.unlock();
    std::exchange(task.run, nullptr)();
    lock.lock();
    --running_;
    --task.group->running_;
    running_patient_ -= patient ? 1 : 0;
    finished_.notify_all();
    if (patient && !patient_.empty()) posted_.notify_one();  // This thread may take an urgent one.
  }
}

}  // namespace weir
