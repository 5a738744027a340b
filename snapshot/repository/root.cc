#include "snapshot/repository/root.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_system.h"
#include "snapshot/object_store/object_name.h"
#include "snapshot/repository/layout.h"

namespace weir {
namespace {

constexpr std::uint32_t kMaxTransfers = 256;

}  // namespace

bool IsUnreadable(const Status& status) {
  return status.code() == StatusCode::kCorruption || status.code() == StatusCode::kIncompatible ||
         status.code() == StatusCode::kLimitExceeded;
}

Result<std::shared_ptr<Root>> Root::Open(std::string_view uri, const RepositoryOptions& options,
                                         const RepositorySeams& seams) {
  if (options.transfers < 1 || options.transfers > kMaxTransfers) {
    return Error(StatusCode::kInvalidArgument, "there must be 1 to {} transfers, not {}",
                 kMaxTransfers, options.transfers);
  }
  if (options.grace_period.count() < 0 || options.deadline.count() <= 0) {
    return Status(StatusCode::kInvalidArgument,
                  "the deadline must be positive, and the grace period cannot be negative");
  }
  ObjectStoreOptions store_options = seams.store;
  store_options.deadline = options.deadline;
  store_options.from_host = options.s3;
  store_options.links_files = options.links_files;
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ObjectStore> store, OpenObjectStore(uri, store_options));
  return std::shared_ptr<Root>(new Root(std::move(store), options, seams));
}

Root::Root(std::unique_ptr<ObjectStore> store, const RepositoryOptions& options,
           RepositorySeams seams)
    : store_(std::move(store)), options_(options), seams_(std::move(seams)) {}

FileSystem& Root::file_system() const {
  return seams_.store.file_system != nullptr ? *seams_.store.file_system : FileSystem::Posix();
}

std::chrono::system_clock::time_point Root::Now() const {
  return seams_.now ? seams_.now() : std::chrono::system_clock::now();
}

Token Root::NewToken() const {
  return seams_.new_token ? seams_.new_token() : Token::Of(NewWriteId());
}

std::string Root::UriOf(SnapshotId id) const {
  return store_->uri() + (store_->uri().ends_with('/') ? "" : "/") + OutcomeName(id);
}

SnapshotInfo Root::Describe(const Manifest& manifest, std::uint64_t manifest_bytes) const {
  SnapshotInfo info = {.id = manifest.id,
                       .uri = UriOf(manifest.id),
                       .published = manifest.published,
                       .bytes = manifest_bytes,
                       .uploaded_bytes = manifest_bytes};
  for (const auto& [operator_id, parts] : manifest.operators) info.operators.push_back(operator_id);
  for (const auto& [hash, object] : manifest.files) {
    info.bytes += object.size;
    if (object.uploader == manifest.id) info.uploaded_bytes += object.size;
  }
  return info;
}

Result<std::vector<SnapshotId>> Root::ListOutcomes(const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const auto objects, store_->List(kOutcomeFolder, cancel));
  std::vector<SnapshotId> ids;
  for (const ObjectInfo& object : objects) {
    if (const auto id = IdInName(object.name)) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  const std::lock_guard lock(mutex_);
  std::erase_if(outcomes_,
                [&](const auto& known) { return !std::ranges::binary_search(ids, known.first); });
  return ids;
}

Result<std::vector<SnapshotId>> Root::ListSnapshots(const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> ids, ListOutcomes(cancel));
  std::vector<SnapshotId> snapshots;
  for (const SnapshotId id : ids) {
    const auto outcome = RecallOutcome(id, cancel);
    if (outcome.status().code() == StatusCode::kNotFound) continue;
    if (!outcome.ok() && !IsUnreadable(outcome.status())) return outcome.status();
    if (!outcome.ok() || !(*outcome)->abandoned) snapshots.push_back(id);
  }
  return snapshots;
}

Result<std::shared_ptr<const Outcome>> Root::ReadOutcome(SnapshotId id,
                                                         const std::stop_token& cancel,
                                                         Manifest* manifest) {
  WEIR_ASSIGN_OR_RETURN(const std::string bytes,
                        store_->Read(OutcomeName(id), kMaxRecordBytes, cancel));
  const std::string context = fmt::format("snapshot '{}'", Printable(UriOf(id)));
  if (LooksLikeAbandonment(bytes)) {
    const Result<Abandonment> how = DecodeAbandonment(bytes);
    if (!how.ok()) return how.status().WithContext(context);
    return std::make_shared<const Outcome>(Outcome{.abandoned = *how});
  }
  Result<Manifest> read = DecodeManifest(bytes);
  if (!read.ok()) return read.status().WithContext(context);
  if (read->id != id) {
    return Error(StatusCode::kCorruption, "{}: the manifest is that of snapshot {}", context,
                 read->id);
  }
  auto outcome = std::make_shared<const Outcome>(
      Outcome{std::nullopt, Describe(*read, bytes.size()), read->job, read->attempt, read->files});
  if (manifest != nullptr) *manifest = *std::move(read);
  return outcome;
}

Result<std::shared_ptr<const Outcome>> Root::RecallOutcome(SnapshotId id,
                                                           const std::stop_token& cancel) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = outcomes_.find(id); known != outcomes_.end()) return known->second;
  }
  WEIR_ASSIGN_OR_RETURN(auto outcome, ReadOutcome(id, cancel));
  const std::lock_guard lock(mutex_);
  return outcomes_[id] = std::move(outcome);
}

Result<Intent> Root::ReadIntent(SnapshotId id, const std::stop_token& cancel) {
  return ReadIntent(IntentName(id), cancel);
}

Result<Intent> Root::ReadIntent(const std::string& name, const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, store_->Read(name, kMaxRecordBytes, cancel));
  Result<Intent> intent = DecodeIntent(bytes);
  if (intent.ok()) return intent;
  return intent.status().WithContext(fmt::format("'{}' in '{}'", name, Printable(store_->uri())));
}

Status Root::Abandon(SnapshotId id, Abandonment how, const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const std::string mark, EncodeAbandonment(how));
  return store_->Create(OutcomeName(id), mark, cancel);
}

Status Root::Sync(std::string_view folder) {
  if (!store_->LocalPath(OutcomeName(1))) return {};
  for (const std::string& directory :
       {fmt::format("{}/{}", store_->uri(), folder.substr(0, folder.size() - 1)), store_->uri()}) {
    Status synced = file_system().SyncDirectory(directory);
    if (!synced.ok() && synced.code() != StatusCode::kNotFound) return synced;
  }
  return {};
}

}  // namespace weir
