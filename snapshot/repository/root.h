#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "backend/envelope.h"
#include "snapshot/repository/manifest.h"
#include "snapshot/repository/seams.h"

namespace weir {

// Above any envelope, whose content may grow a little under LZ4.
inline constexpr std::uint64_t kMaxRecordBytes = kMaxEnvelopeBytes + kMaxEnvelopeBytes / 128;

// How a snapshot ended.
struct Outcome {
  std::optional<Abandonment> abandoned;  // If so, the rest is empty.
  SnapshotInfo info;
  Token job;
  Token attempt;
  DataObjects files;
};

// Whether a failure to read an object speaks of its bytes, so that trying again will not help.
bool IsUnreadable(const Status& status);

// An object store, read as a root of snapshots. Thread-safe.
class Root {
 public:
  // Reads and writes nothing yet.
  static Result<std::shared_ptr<Root>> Open(std::string_view uri,
                                            const RepositoryOptions& options = {},
                                            const RepositorySeams& seams = {});

  ObjectStore& store() const { return *store_; }
  const RepositoryOptions& options() const { return options_; }
  FileSystem& file_system() const;
  // How many threads may move files, or 0 if there are to be none in the background.
  std::uint32_t threads() const { return seams_.threads ? options_.transfers : 0; }
  std::chrono::seconds hold_lease() const { return seams_.hold_lease; }
  bool always_remote() const { return seams_.always_remote; }
  std::chrono::system_clock::time_point Now() const;
  Token NewToken() const;
  std::shared_ptr<RemoteFiles> Offer(std::shared_ptr<RemoteFiles> files) const {
    return seams_.wrap_remote ? seams_.wrap_remote(std::move(files)) : files;
  }

  std::string UriOf(SnapshotId id) const;
  SnapshotInfo Describe(const Manifest& manifest, std::uint64_t manifest_bytes) const;

  // The ids that have an outcome, ascending.
  Result<std::vector<SnapshotId>> ListOutcomes(const std::stop_token& cancel = {});

  // The same without those that are abandoned. Damaged ones stay in, so that they are noticed.
  Result<std::vector<SnapshotId>> ListSnapshots(const std::stop_token& cancel = {});

  // From the store. Fails with kNotFound if there is no outcome. `manifest` gets a manifest's whole
  // content.
  Result<std::shared_ptr<const Outcome>> ReadOutcome(SnapshotId id, const std::stop_token& cancel,
                                                     Manifest* manifest = nullptr);

  // For an id that was just listed. Outcomes never change, so each is read only once.
  Result<std::shared_ptr<const Outcome>> RecallOutcome(SnapshotId id,
                                                       const std::stop_token& cancel);

  Result<Intent> ReadIntent(SnapshotId id, const std::stop_token& cancel);
  // A hold has the same form.
  Result<Intent> ReadIntent(const std::string& name, const std::stop_token& cancel);

  // Fails with kAlreadyExists if the snapshot has an outcome.
  Status Abandon(SnapshotId id, Abandonment how, const std::stop_token& cancel);

  // Makes one of the layout's folders durable as it is listed now. In a directory, a change can be
  // seen before its writer has synced it, and even though that failed.
  Status Sync(std::string_view folder);

 private:
  Root(std::unique_ptr<ObjectStore> store, const RepositoryOptions& options, RepositorySeams seams);

  const std::unique_ptr<ObjectStore> store_;
  const RepositoryOptions options_;
  const RepositorySeams seams_;
  std::mutex mutex_;
  std::map<SnapshotId, std::shared_ptr<const Outcome>> outcomes_;
};

}  // namespace weir
