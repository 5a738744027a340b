#pragma once

// Snapshots of whole jobs, in a directory or on S3. docs/snapshots.md has the guide.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "weir/cut.h"
#include "weir/s3.h"
#include "weir/status.h"

namespace weir {

class Attempt;
class Job;
struct RepositorySeams;
struct StoredSnapshot;

// Counts up from 1 within a root, and is never used twice there.
using SnapshotId = std::uint64_t;

struct RepositoryOptions {
  // How many of this job's snapshots to keep. 0 keeps them all.
  std::uint32_t retain = 3;
  // An unpublished snapshot that has stored nothing for this long is abandoned by the collector.
  // A short period can fail a slow snapshot, but never damage one.
  std::chrono::seconds grace_period = std::chrono::hours(1);
  // How long an S3 request may go without progress, over all its retries.
  std::chrono::milliseconds deadline = std::chrono::seconds(60);
  // How many files one snapshot or restore moves at a time.
  std::uint32_t transfers = 4;
  // Gets each failure of the collector that runs within Publish() and Abort(), on their thread.
  std::function<void(const Status& failure)> on_collector_failure;
  // Backends read remote files from the newest snapshot that is published here, and need no older
  // one. Turn it off for a root of savepoints, which may be deleted while the job runs.
  bool serves_backends = true;
  // A root on the backends' file system takes hard links to their files in place of copies. That
  // halves the space and the writes, but damage to a working file is then the snapshot's too.
  bool links_files = false;
  // For a root on S3.
  S3Options s3;
};

struct SnapshotInfo {
  SnapshotId id = 0;
  std::string uri;  // Names this snapshot alone.
  std::chrono::system_clock::time_point published;
  std::vector<std::string> operators;
  std::uint64_t bytes = 0;           // Its manifest and all its files.
  std::uint64_t uploaded_bytes = 0;  // Its manifest and the files that were new.
};

// A complete snapshot, to restore from. Thread-safe, and cheap to copy.
class Snapshot {
 public:
  // `uri` is a root, which means its newest complete snapshot, or a SnapshotInfo::uri. Fails with
  // kNotFound if there is none.
  static Result<Snapshot> Load(std::string_view uri, const RepositoryOptions& options = {});

  const SnapshotInfo& info() const;

  // The operator's states, each once, and so the host's data. It reads no file.
  Result<std::vector<StateDescriptor>> States(std::string_view operator_id) const;

  // For Backend::Restore(). All instances of the operator may share it, and it may outlive this.
  //
  // Unless the files are few or can be linked, backends serve at once and read them in place. For
  // that long, a hold in the root keeps them from collectors. If the root cannot be written to, the
  // files are downloaded first. `cancel` ends only the restore.
  Result<RestoreSource> Source(std::string_view operator_id, std::stop_token cancel = {}) const;

 private:
  friend class Repository;
  friend struct RepositorySeams;
  explicit Snapshot(std::shared_ptr<const StoredSnapshot> stored) : stored_(std::move(stored)) {}
  std::shared_ptr<const StoredSnapshot> stored_;
};

// A snapshot that is not yet published. Thread-safe; copies stand for the same one. Dropping the
// last copy stops the uploads, and leaves the files to the collector.
class PendingSnapshot {
 public:
  SnapshotId id() const;

  // Returns at once. In the background the cut is drained, and its new files are verified and
  // uploaded. Its backend must stay open until then. Wait() and Publish() report any failure.
  void Add(PendingCut cut) const;

  // Waits until all that was added here is stored. `cancel` ends only the wait.
  Status Wait(const std::stop_token& cancel = {}) const;

  // Waits, and then makes the snapshot complete, durably and atomically. It may be repeated, also
  // after a failure. Fails with kNotFound, naming it, while a part is missing, with kCancelled
  // if the snapshot was aborted or abandoned, and with kFenced if another has claimed the job.
  //
  // Afterwards it runs the collector, whose failures are none of the snapshot's. They go to
  // `on_collector_failure`, and Repository::collector_failures() counts them.
  Result<SnapshotInfo> Publish(const std::stop_token& cancel = {}) const;

  // Stops the uploads, and makes sure that the snapshot is never published. It may be repeated. If
  // it comes too late, it fails with kAlreadyExists and the snapshot stays.
  Status Abort(const std::stop_token& cancel = {}) const;

 private:
  friend class Repository;
  friend struct RepositorySeams;
  explicit PendingSnapshot(std::shared_ptr<Attempt> attempt) : attempt_(std::move(attempt)) {}
  std::shared_ptr<Attempt> attempt_;
};

struct Collected {
  std::uint64_t expired_snapshots = 0;
  std::uint64_t abandoned_snapshots = 0;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
};

// One job's access to a root, which other jobs and processes may use meanwhile. A job reuses and
// expires only its own snapshots. Thread-safe; copies stand for the same job.
//
// Calls wait for the store, so they belong on a coordinating thread. An instance's own thread needs
// only Backend::Snapshot() and PendingSnapshot::Add().
class Repository {
 public:
  // Opens a path or s3://bucket/prefix as a new job, and writes nothing.
  static Result<Repository> Open(std::string_view uri, const RepositoryOptions& options = {});

  // Continues the job that took the snapshot: its files are reused, and its snapshots expire in
  // their turn. Without a claim they stay untouched, and the first snapshot uploads everything.
  // Fails with kNotFound if the snapshot is not in this root. Call it before Begin().
  //
  // A job has one owner. Once this returns, the former one can neither publish nor expire a
  // snapshot, and gets kFenced. So processes that only Join() must not claim.
  Status Claim(const Snapshot& snapshot) const;

  // Lets later snapshots go without the operator. Its state then expires with those that hold it.
  void DropOperator(std::string_view operator_id) const;

  // Starts a snapshot that needs a cut from every instance of each operator. Snapshots may overlap;
  // the one begun later is the newer. Fails with kIncompatible if it leaves out an operator of the
  // claimed snapshot, or of one published since, that has not been dropped.
  Result<PendingSnapshot> Begin(std::vector<std::string> operator_ids,
                                const std::stop_token& cancel = {}) const;

  // For instances in other processes: Add() their cuts and Wait(), then tell the process that began
  // the snapshot, which alone can publish or abort it.
  Result<PendingSnapshot> Join(SnapshotId id, const std::stop_token& cancel = {}) const;

  // The complete snapshots of all jobs in the root, oldest first.
  Result<std::vector<SnapshotInfo>> List(const std::stop_token& cancel = {}) const;

  // Expires this job's snapshots beyond `retain`, abandons those of any job that are past the grace
  // period, and deletes every file that no complete or running snapshot needs. If a step fails, it
  // does what it can without that, and then returns the first failure.
  Result<Collected> Collect(const std::stop_token& cancel = {}) const;

  // How many steps of this job's collector have failed. While it rises, the root may be growing.
  std::uint64_t collector_failures() const;

 private:
  friend struct RepositorySeams;
  explicit Repository(std::shared_ptr<Job> job) : job_(std::move(job)) {}
  std::shared_ptr<Job> job_;
};

}  // namespace weir
