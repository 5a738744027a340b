#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "weir/repository.h"

namespace weir::kafka {

// The snapshots of one store in one root. Whoever runs the store's task continues them, so that
// each is incremental and displaces the oldest. For one thread at a time, except to cancel.
class StoreRoot {
 public:
  // Checks the options, and asks nothing of the store.
  static Result<StoreRoot> Open(std::string uri, std::string store_name, RepositoryOptions options);

  // Nullopt if there is none.
  Result<std::optional<Snapshot>> LoadNewest() const;

  Result<SnapshotInfo> Publish(const PendingCut& cut);
  std::uint64_t collector_failures() const { return job_ ? job_->collector_failures() : 0; }

  // Ends Publish(), now and from now on.
  void Cancel() const { cancel_.request_stop(); }

 private:
  StoreRoot(std::string uri, std::string store_name, RepositoryOptions options)
      : uri_(std::move(uri)), store_name_(std::move(store_name)), options_(std::move(options)) {}

  Result<Repository> Claim() const;
  Result<SnapshotInfo> PublishAsOwner(const PendingCut& cut);

  std::string uri_;
  std::string store_name_;
  RepositoryOptions options_;
  mutable std::stop_source cancel_;
  std::optional<Repository> job_;  // While this process owns it.
};

}  // namespace weir::kafka
