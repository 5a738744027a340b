#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "weir/status.h"

namespace weir {

// Threads for work in the background, started as they are needed. Thread-safe.
class ThreadPool {
 public:
  enum class Priority {
    kUrgent,
    kPatient,  // It goes second, and takes half the threads at most, as it may run for long.
  };

  // The tasks of one owner. They must not throw, nor destroy their group or the pool.
  class Group {
   public:
    explicit Group(ThreadPool& pool) : pool_(pool) {}
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group() { CancelAndWait(); }

    // Fails if the pool has no thread and cannot start one.
    Status Post(Priority priority, std::function<void()> task);

    // Drops the tasks that have not started, and waits for the others.
    void CancelAndWait();

   private:
    friend class ThreadPool;
    ThreadPool& pool_;
    std::size_t running_ = 0;
  };

  explicit ThreadPool(std::size_t max_threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  // REQUIRES: its groups are gone.
  ~ThreadPool();

  // Whether a task that has been posted has to wait for another to end.
  bool has_backlog();

 private:
  struct Task {
    Group* group;
    std::function<void()> run;
  };

  std::size_t PatientThatMayStart() const;
  Status EnsureThread();
  void Work();

  const std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::deque<Task> urgent_;
  std::deque<Task> patient_;
  std::size_t running_ = 0;
  std::size_t running_patient_ = 0;
  std::size_t overtakings_ = 0;  // Urgent tasks that have started while a patient one could have.
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace weir
