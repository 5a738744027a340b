#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "snapshot/repository/job.h"
#include "snapshot/repository/uploader.h"

namespace weir {

// What a PendingSnapshot stands for. Thread-safe.
class Attempt {
 public:
  static Result<std::shared_ptr<Attempt>> Begin(std::shared_ptr<Job> job,
                                                std::vector<std::string> operator_ids,
                                                const std::stop_token& cancel);
  static Result<std::shared_ptr<Attempt>> Join(std::shared_ptr<Job> job, SnapshotId id,
                                               const std::stop_token& cancel);
  ~Attempt();

  SnapshotId id() const { return id_; }
  Uploader& uploader() { return uploader_; }

  void Add(PendingCut cut);
  Status Wait(const std::stop_token& cancel);
  Result<SnapshotInfo> Publish(const std::stop_token& cancel);
  Status Abort(const std::stop_token& cancel);

 private:
  Attempt(std::shared_ptr<Job> job, Reservation reservation, std::vector<std::string> operator_ids);

  bool joined() const { return operator_ids_.empty(); }
  Status OnlyForItsOwner() const;
  Status Abandoned() const;
  Status WhyAbandoned(const std::stop_token& cancel) const;

  // All of these need the mutex.
  bool decided() const { return published_ || abandoned_; }
  void TellBackends(const std::stop_token& cancel);
  Status LearnOutcome(const std::stop_token& cancel);
  Status TryToPublish(std::set<std::string> descriptions, const std::stop_token& cancel);
  Status AddJoinedParts(std::set<std::string>& descriptions, const std::stop_token& cancel) const;
  Result<Manifest> Assemble(const std::set<std::string>& descriptions) const;

  const std::shared_ptr<Job> job_;
  Root& root_;
  const SnapshotId id_;
  const Owner owner_;  // Unused if another process began the snapshot.
  const Token token_;
  const std::vector<std::string> operator_ids_;  // Empty if another process began the snapshot.
  std::stop_source aborting_;

  std::mutex mutex_;  // Held while the outcome is decided.
  bool manifest_was_sent_ = false;
  bool abandoned_ = false;
  std::optional<SnapshotInfo> published_;

  const std::shared_ptr<RemoteFiles> place_;
  Uploader uploader_;
};

}  // namespace weir
