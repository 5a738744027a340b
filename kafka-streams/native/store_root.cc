#include "store_root.h"

#include <utility>

namespace weir::kafka {

Result<StoreRoot> StoreRoot::Open(std::string uri, std::string store_name,
                                  RepositoryOptions options) {
  // Either root may go at any time, so a backend keeps all of its files.
  options.serves_backends = false;
  WEIR_RETURN_IF_ERROR(Repository::Open(uri, options).status());
  return StoreRoot(std::move(uri), std::move(store_name), std::move(options));
}

Result<std::optional<Snapshot>> StoreRoot::LoadNewest() const {
  Result<Snapshot> newest = Snapshot::Load(uri_, options_);
  if (newest.status().code() == StatusCode::kNotFound) return std::nullopt;
  WEIR_RETURN_IF_ERROR(newest.status());
  return std::optional(*std::move(newest));
}

// A damaged snapshot cannot be claimed, and must not keep all later ones from being taken.
Result<Repository> StoreRoot::Claim() const {
  WEIR_ASSIGN_OR_RETURN(Repository job, Repository::Open(uri_, options_));
  const Result<std::optional<Snapshot>> newest = LoadNewest();
  if (newest.status().code() == StatusCode::kCorruption) return job;
  WEIR_RETURN_IF_ERROR(newest.status());
  if (*newest) WEIR_RETURN_IF_ERROR(job.Claim(**newest));
  return job;
}

// If another process has claimed the job since, this one takes it back. A former owner of the task
// may do so once more as it closes, which is safe: any cut fits the changelog at its own offset.
Result<SnapshotInfo> StoreRoot::Publish(const PendingCut& cut) {
  Result<SnapshotInfo> published = PublishAsOwner(cut);
  if (published.status().code() != StatusCode::kFenced) return published;
  job_.reset();
  return PublishAsOwner(cut);
}

Result<SnapshotInfo> StoreRoot::PublishAsOwner(const PendingCut& cut) {
  if (!job_) {
    WEIR_ASSIGN_OR_RETURN(job_, Claim());
  }
  WEIR_ASSIGN_OR_RETURN(const PendingSnapshot snapshot,
                        job_->Begin({store_name_}, cancel_.get_token()));
  snapshot.Add(cut);
  return snapshot.Publish(cancel_.get_token());
}

}  // namespace weir::kafka
