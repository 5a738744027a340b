#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/repository/collector.h"
#include "snapshot/repository/root.h"
#include "snapshot/repository/roster.h"
#include "snapshot/repository/stored_cuts.h"

namespace weir {

// A snapshot's id, with the intent that holds it in the store.
struct Reservation {
  SnapshotId id = 0;
  Intent intent;
};

// What a Repository stands for: a line of snapshots that share files. Thread-safe.
class Job {
 public:
  // It may reuse the files of a `lender`, a snapshot of another job, and leaves that job alone.
  explicit Job(std::shared_ptr<Root> root, std::optional<SnapshotId> lender = std::nullopt)
      : root_(std::move(root)), owner_{root_->NewToken()}, base_(lender) {}

  const std::shared_ptr<Root>& root() const { return root_; }

  StoredCuts& stored_cuts() { return stored_cuts_; }

  Status Claim(const Manifest& manifest);

  void DropOperator(std::string_view operator_id);

  // Takes the next id, and pins the files of the job's newest snapshot and of its base.
  Result<Reservation> Reserve(std::span<const std::string> operator_ids,
                              const std::stop_token& cancel);

  // Call it before the snapshot's manifest is sent. Fails if that would leave out an operator.
  Status RecordOperators(SnapshotId id, std::span<const std::string> operator_ids);

  // Leaves a reservation that will never be published to the next Collect().
  void Drop(SnapshotId id);

  // What it did, and all that failed.
  CollectionPlan Collect(const std::stop_token& cancel);
  // The same where no caller waits for the answer.
  void CollectAndReport(const std::stop_token& cancel);
  std::uint64_t collector_failures() const { return collector_failures_; }

 private:
  // Nullopt if another process got in between.
  Result<std::optional<Reservation>> TryToReserve(const std::stop_token& cancel);

  const std::shared_ptr<Root> root_;
  StoredCuts stored_cuts_;
  std::mutex mutex_;
  Owner owner_;
  Roster roster_;
  std::optional<SnapshotId> base_;  // The snapshot that it has claimed, or its lender.
  bool has_begun_ = false;
  std::set<SnapshotId> dropped_;
  std::atomic<std::uint64_t> collector_failures_ = 0;
};

}  // namespace weir
