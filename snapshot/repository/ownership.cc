#include "snapshot/repository/ownership.h"

#include <algorithm>

#include "base/error.h"
#include "snapshot/repository/layout.h"

namespace weir {
namespace {

constexpr int kClaimTries = 100;

Result<std::uint64_t> LatestEpoch(Root& root, const Token& job, const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const auto records, root.store().List(OwnerPrefix(job), cancel));
  std::uint64_t latest = 0;
  for (const ObjectInfo& record : records) {
    if (const auto owner = OwnerInName(record.name)) latest = std::max(latest, owner->epoch);
  }
  return latest;
}

Result<Owner> TakeNextEpoch(Root& root, const Token& job, const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(std::uint64_t latest, LatestEpoch(root, job, cancel));
  for (int i = 0; i < kClaimTries && latest < INT64_MAX; ++i) {
    const Owner mine = {job, latest + 1};
    const Status created = root.store().Create(OwnerName(mine), {}, cancel);
    if (!created.ok() && created.code() != StatusCode::kAlreadyExists) return created;
    // The name may have been free only because a later owner's collector removed it.
    WEIR_ASSIGN_OR_RETURN(latest, LatestEpoch(root, job, cancel));
    if (created.ok() && latest <= mine.epoch) return mine;
  }
  return Error(StatusCode::kIoError, "cannot claim the job in '{}': others keep coming first",
               Printable(root.store().uri()));
}

Result<bool> MayBeOfFormerOwner(Root& root, SnapshotId id, const Owner& owner,
                                const std::stop_token& cancel) {
  const Result<Intent> intent = root.ReadIntent(id, cancel);
  if (intent.status().code() == StatusCode::kNotFound) return false;
  if (IsUnreadable(intent.status())) return true;
  WEIR_RETURN_IF_ERROR(intent.status());
  return intent->owner && intent->owner->job == owner.job && intent->owner->epoch < owner.epoch;
}

}  // namespace

Result<Owner> TakeOver(Root& root, const Token& job, const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const Owner owner, TakeNextEpoch(root, job, cancel));
  WEIR_ASSIGN_OR_RETURN(const auto pending, root.store().List(kPendingFolder, cancel));
  for (const ObjectInfo& object : pending) {
    const std::optional<SnapshotId> id = IdInName(object.name);
    if (!id || object.name != IntentName(*id)) continue;
    WEIR_ASSIGN_OR_RETURN(const bool is_former, MayBeOfFormerOwner(root, *id, owner, cancel));
    const Status marked = is_former ? root.Abandon(*id, Abandonment::kFenced, cancel) : Status();
    if (!marked.ok() && marked.code() != StatusCode::kAlreadyExists) return marked;
  }
  return owner;
}

Status CheckOwner(Root& root, const Owner& owner, const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t latest, LatestEpoch(root, owner.job, cancel));
  return latest > owner.epoch ? Fenced(root) : Status();
}

Status Fenced(const Root& root) {
  return Error(StatusCode::kFenced,
               "another process has claimed this job in '{}', so this one can neither publish nor "
               "expire its snapshots",
               Printable(root.store().uri()));
}

}  // namespace weir
