#include "snapshot/repository/write_snapshot.h"

#include <map>
#include <set>
#include <tuple>

#include "backend/cut_contents.h"
#include "base/error.h"
#include "snapshot/repository/attempt.h"
#include "snapshot/repository/layout.h"

namespace weir {
namespace {

// The intent pins what the lender had at that time, which is nothing if it had expired.
Status CheckLent(Attempt& attempt, std::span<const StoredFile> files, SnapshotId lender) {
  for (const StoredFile& file : files) {
    if (attempt.uploader().Place(file.hash, file.size).uploader != attempt.id()) continue;
    return Error(StatusCode::kNotFound, "snapshot {} has expired, or has lost the file {}", lender,
                 file.hash.ToHex());
  }
  return {};
}

// An id moves from the first folder to the second, so this order cannot miss it.
Status CheckNoneBetween(Root& root, SnapshotId older, SnapshotId newer) {
  std::set<SnapshotId> begun;
  for (const std::string_view folder : {kPendingFolder, kOutcomeFolder}) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> objects, root.store().List(folder));
    for (const ObjectInfo& object : objects) begun.insert(IdInName(object.name).value_or(0));
  }
  for (const SnapshotId id : begun) {
    if (id <= older || id >= newer) continue;
    const auto outcome = root.RecallOutcome(id, {});
    if (outcome.ok() && (*outcome)->abandoned) continue;
    return Error(
        StatusCode::kAlreadyExists,
        "snapshot {} has begun since snapshot {}, and this would undo it. Stop the job and "
        "try again, or name {} to start from that all the same",
        id, older, Quote(root.UriOf(older)));
  }
  return {};
}

Result<SnapshotInfo> Write(const std::shared_ptr<Root>& root, const std::vector<LocalPart>& parts,
                           const std::set<std::string>& operator_ids,
                           std::optional<Lender> lender = std::nullopt,
                           std::span<const StoredFile> lent = {}) {
  WEIR_ASSIGN_OR_RETURN(
      const std::shared_ptr<Attempt> attempt,
      Attempt::Begin(std::make_shared<Job>(root, lender ? std::optional(lender->id) : std::nullopt),
                     {operator_ids.begin(), operator_ids.end()}, {}));
  const auto publish = [&]() -> Result<SnapshotInfo> {
    if (lender) WEIR_RETURN_IF_ERROR(CheckLent(*attempt, lent, lender->id));
    if (lender && lender->must_be_newest) {
      WEIR_RETURN_IF_ERROR(CheckNoneBetween(*root, lender->id, attempt->id()));
    }
    for (const LocalPart& part : parts) {
      attempt->uploader().Add([&part](const std::stop_token&) { return part; });
    }
    return attempt->Publish({});
  };
  Result<SnapshotInfo> info = publish();
  if (!info.ok()) std::ignore = attempt->Abort({});
  return info;
}

}  // namespace

Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Cut> cuts) {
  std::vector<LocalPart> local;
  std::set<std::string> operator_ids;
  for (const Cut& cut : cuts) {
    local.push_back(LocalPart::Of(cut));
    operator_ids.insert(CutContents::Of(cut).part.operator_id);
  }
  return Write(root, local, operator_ids);
}

Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Part> parts,
                                   std::span<const CutFile> files, std::optional<Lender> lender) {
  std::map<std::string, std::string> paths;
  for (const CutFile& file : files) paths[file.id] = file.path;
  std::vector<LocalPart> local;
  std::vector<StoredFile> lent;
  std::set<std::string> operator_ids;
  for (const Part& part : parts) {
    WEIR_ASSIGN_OR_RETURN(local.emplace_back().description, EncodePart(part));
    for (const StoredFile& file : part.Files()) {
      const auto path = paths.find(file.hash.ToHex());
      if (path != paths.end()) {
        local.back().files.push_back({path->first, file.size, path->second});
      } else if (lender) {
        lent.push_back(file);
      } else {
        return Error(StatusCode::kInvalidArgument, "the file {} has no path", file.hash.ToHex());
      }
    }
    operator_ids.insert(part.operator_id);
  }
  return Write(root, local, operator_ids, lender, lent);
}

}  // namespace weir
