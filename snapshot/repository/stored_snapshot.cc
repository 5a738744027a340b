#include "snapshot/repository/stored_snapshot.h"

#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include "backend/restore_plan.h"
#include "base/error.h"
#include "snapshot/object_store/parallel_parts.h"
#include "snapshot/repository/files_in_root.h"
#include "snapshot/repository/layout.h"

namespace weir {
namespace {

// Splits "ROOT/snapshots/ID".
std::optional<std::pair<std::string_view, SnapshotId>> AsSnapshotUri(std::string_view uri) {
  while (uri.ends_with('/')) uri.remove_suffix(1);
  const std::size_t digits = uri.rfind('/') + 1;
  const std::optional<SnapshotId> id = ParseSnapshotId(uri.substr(digits));
  if (!id || !uri.substr(0, digits).ends_with(kOutcomeFolder)) return std::nullopt;
  const std::string_view root = uri.substr(0, digits - kOutcomeFolder.size());
  if (root.empty()) return std::pair(std::string_view("."), *id);
  if (!root.ends_with('/') || root.ends_with("://")) return std::nullopt;
  return std::pair(root, *id);
}

// Nullopt if the snapshot was abandoned.
Result<std::optional<StoredSnapshot>> ReadIfPublished(const std::shared_ptr<Root>& root,
                                                      SnapshotId id) {
  std::optional<StoredSnapshot> snapshot = StoredSnapshot{.root = root};
  WEIR_ASSIGN_OR_RETURN(const auto outcome, root->ReadOutcome(id, {}, &snapshot->manifest));
  snapshot->info = outcome->info;
  if (outcome->abandoned) snapshot.reset();
  return snapshot;
}

Result<StoredSnapshot> ReadNamed(const std::shared_ptr<Root>& root, SnapshotId id) {
  auto snapshot = ReadIfPublished(root, id);
  if (!snapshot.ok() && snapshot.status().code() != StatusCode::kNotFound) return snapshot.status();
  if (snapshot.ok() && *snapshot) return **std::move(snapshot);
  return Error(StatusCode::kNotFound, "there is no complete snapshot {} in '{}'", id,
               Printable(root->store().uri()));
}

Result<StoredSnapshot> ReadNewest(const std::shared_ptr<Root>& root) {
  // A running job may publish a snapshot and expire the one before while we look, so only a listing
  // that stays the same shows that there is none.
  std::optional<std::vector<SnapshotId>> before;
  while (true) {
    WEIR_ASSIGN_OR_RETURN(std::vector<SnapshotId> ids, root->ListOutcomes());
    if (ids == before) break;
    for (const SnapshotId id : std::views::reverse(ids)) {
      auto snapshot = ReadIfPublished(root, id);
      if (snapshot.status().code() == StatusCode::kNotFound) break;
      WEIR_RETURN_IF_ERROR(snapshot.status());
      if (*snapshot) return **std::move(snapshot);
    }
    before = std::move(ids);
  }
  return Error(StatusCode::kNotFound, "there is no complete snapshot in '{}'",
               Printable(root->store().uri()));
}

std::string Context(const SnapshotInfo& info) {
  return fmt::format("snapshot '{}'", Printable(info.uri));
}

Result<std::vector<Part>> DecodeParts(const Manifest& manifest, std::string_view operator_id,
                                      std::span<const std::string> descriptions) {
  std::vector<Part> parts;
  for (const std::string& description : descriptions) {
    WEIR_ASSIGN_OR_RETURN(Part part, DecodePart(description));
    const auto is_listed = [&](const StoredFile& file) {
      const auto listed = manifest.files.find(file.hash);
      return listed != manifest.files.end() && listed->second.size == file.size;
    };
    if (part.operator_id != operator_id || !std::ranges::all_of(part.Files(), is_listed)) {
      return Status(StatusCode::kCorruption, "the manifest does not agree with its parts");
    }
    parts.push_back(std::move(part));
  }
  WEIR_RETURN_IF_ERROR(CheckParts(parts, /*partial=*/false));
  return parts;
}

// A hold would take as long as a few small files do, and links take no time at all.
bool IsQuickToFetch(const ObjectStore& store, const RestoreNeeds& needs) {
  constexpr std::uint64_t kFewFiles = 16;
  constexpr std::uint64_t kFewBytes = 4 << 20;
  if (needs.files <= kFewFiles && needs.bytes <= kFewBytes) return true;
  struct stat from{};
  struct stat to{};
  return store.LocalPath(OutcomeName(1)) && stat(store.uri().c_str(), &from) == 0 &&
         stat(needs.directory.c_str(), &to) == 0 && from.st_dev == to.st_dev;
}

}  // namespace

Result<Location> Locate(std::string_view uri, const RepositoryOptions& options,
                        const RepositorySeams& seams) {
  Result<std::shared_ptr<Root>> root = Root::Open(uri, options, seams);
  const auto named = AsSnapshotUri(uri);
  if (!named) {
    WEIR_RETURN_IF_ERROR(root.status());
    return Location{*root};
  }
  // A root may itself be called "snapshots/7".
  if (root.ok()) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> ids, (*root)->ListOutcomes());
    if (!ids.empty()) return Location{*root};
  }
  WEIR_ASSIGN_OR_RETURN(auto parent, Root::Open(named->first, options, seams));
  return Location{std::move(parent), named->second};
}

Result<StoredSnapshot> StoredSnapshot::Read(const Location& location) {
  return location.snapshot ? ReadNamed(location.root, *location.snapshot)
                           : ReadNewest(location.root);
}

Result<const std::vector<std::string>*> StoredSnapshot::Descriptions(
    std::string_view operator_id) const {
  const auto found = manifest.operators.find(operator_id);
  if (found != manifest.operators.end()) return &found->second;
  std::string others;
  for (const std::string& other : info.operators) {
    others += (others.empty() ? "" : ", ") + Quote(other);
  }
  return Error(StatusCode::kNotFound, "{} has no operator {}, only {}", Context(info),
               Quote(operator_id), others);
}

Result<std::vector<Part>> StoredSnapshot::Parts(std::string_view operator_id) const {
  WEIR_ASSIGN_OR_RETURN(const auto* descriptions, Descriptions(operator_id));
  Result<std::vector<Part>> parts = DecodeParts(manifest, operator_id, *descriptions);
  if (!parts.ok()) return parts.status().WithContext(Context(info));
  return parts;
}

std::string StoredSnapshot::ObjectOf(const ContentHash& file) const {
  return DataName(manifest.files.at(file).uploader, file);
}

std::string StoredSnapshot::PlaceOf(std::string_view id) const {
  const std::optional<ContentHash> hash = ContentHash::FromHex(id);
  if (!hash || !manifest.files.contains(*hash)) return std::string(id);
  return root->store().uri() + "/" + ObjectOf(*hash);
}

Status StoredSnapshot::Fetch(std::span<const CutFile> files, const std::stop_token& cancel) const {
  const auto fetch = [&](std::uint64_t index, const std::stop_token& stop) -> Status {
    const std::optional<ContentHash> hash = ContentHash::FromHex(files[index].id);
    if (!hash || !manifest.files.contains(*hash)) {
      return Error(StatusCode::kCorruption, "the manifest lacks the file {}",
                   Quote(files[index].id));
    }
    Status status = root->store().Download(ObjectOf(*hash), files[index].path, stop);
    if (status.code() != StatusCode::kNotFound) return status;
    return Error(StatusCode::kNotFound, "the file '{}' is missing", ObjectOf(*hash));
  };
  const int threads = static_cast<int>(std::max(root->threads(), 1U));
  return ForEachPart(files.size(), threads, cancel, fetch).WithContext(Context(info));
}

Result<std::shared_ptr<RemoteFiles>> StoredSnapshot::Remote(const RestoreNeeds& needs,
                                                            const std::stop_token& cancel) const {
  const bool is_quick = !root->always_remote() && IsQuickToFetch(root->store(), needs);
  if (is_quick && !needs.limits_disk) return nullptr;
  const bool may_fetch = is_quick || !needs.limits_disk;
  const std::lock_guard lock(in_place->mutex);
  std::shared_ptr<RemoteFiles> files = in_place->files.lock();
  if (files || (in_place->is_refused && may_fetch)) return files;

  Result<std::shared_ptr<Hold>> hold = Hold::Take(root, manifest, cancel);
  if (!hold.ok()) {
    const StatusCode code = hold.status().code();
    in_place->is_refused = code != StatusCode::kNotFound && code != StatusCode::kCancelled;
    if (in_place->is_refused && may_fetch) return nullptr;
    return hold.status();
  }
  in_place->files = files = root->Offer(
      std::make_shared<FilesInRoot>(root, manifest.id, manifest.files, *std::move(hold)));
  return files;
}

}  // namespace weir
