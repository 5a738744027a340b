#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "snapshot/repository/root.h"

namespace weir {

// Keeps the files of a snapshot from every collector, even after the snapshot has expired. It is a
// lease that a thread renews, so the hold of a crashed process ends by itself.
class Hold {
 public:
  // Fails with kNotFound if the snapshot is gone.
  static Result<std::shared_ptr<Hold>> Take(std::shared_ptr<Root> root, const Manifest& manifest,
                                            const std::stop_token& cancel);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold();

 private:
  Hold(std::shared_ptr<Root> root, SnapshotId id, std::string record);
  Status Renew(const std::stop_token& cancel);
  void KeepUntil(const std::stop_token& released);
  void Remove();

  const std::shared_ptr<Root> root_;
  const SnapshotId id_;
  const Token token_;
  const std::string record_;
  std::deque<std::string> names_;  // Of its leases that may still run.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool removed_ = false;
  std::stop_source giving_up_;
  std::jthread thread_;
};

}  // namespace weir
