#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <vector>

#include "snapshot/repository/collection.h"
#include "snapshot/repository/root.h"

namespace weir {

// A snapshot's id, with the intent that holds it in the store.
struct Reservation {
  SnapshotId id = 0;
  Token job;
  Intent intent;
};

// What a Repository stands for: a line of snapshots that share files. Thread-safe.
class Job {
 public:
  explicit Job(std::shared_ptr<Root> root) : root_(std::move(root)), token_(root_->NewToken()) {}

  const std::shared_ptr<Root>& root() const { return root_; }

  Status Claim(const Manifest& manifest);

  // Takes the next id, and pins the files of the job's newest snapshot and of a claimed one.
  Result<Reservation> Reserve(const std::stop_token& cancel);

  // Leaves a reservation that will never be published to the next Collect().
  void Drop(SnapshotId id);

  Result<CollectionPlan> Collect(const std::stop_token& cancel);

 private:
  // Nullopt if another process got in between.
  Result<std::optional<Reservation>> TryToReserve(const std::stop_token& cancel);

  const std::shared_ptr<Root> root_;
  std::mutex mutex_;
  Token token_;
  std::optional<SnapshotId> claimed_;
  bool has_begun_ = false;
  std::set<SnapshotId> dropped_;
};

}  // namespace weir
