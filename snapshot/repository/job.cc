#include "snapshot/repository/job.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "snapshot/repository/layout.h"

namespace weir {
namespace {

constexpr int kReservationTries = 100;

// The snapshots whose files a new one may reuse.
struct Bases {
  std::vector<SnapshotId> ids;
  DataObjects files;
};

Result<Bases> FindBases(Root& root, const std::vector<SnapshotId>& outcomes, const Token& job,
                        std::optional<SnapshotId> claimed, const std::stop_token& cancel) {
  Bases bases;
  for (const SnapshotId id : std::views::reverse(outcomes)) {
    if (!bases.ids.empty() && id != claimed) continue;
    const auto outcome = root.RecallOutcome(id, cancel);
    if (outcome.status().code() == StatusCode::kNotFound || IsUnreadable(outcome.status()))
      continue;
    WEIR_RETURN_IF_ERROR(outcome.status());
    if ((*outcome)->abandoned || (*outcome)->job != job) continue;
    bases.ids.push_back(id);
    bases.files.insert((*outcome)->files.begin(), (*outcome)->files.end());
  }
  if (bases.files.empty()) return bases;

  // A file that someone removed or cut short is uploaded again, so that the loss does not spread.
  WEIR_ASSIGN_OR_RETURN(const auto objects, root.store().List(kDataFolder, cancel));
  std::erase_if(bases.files, [&](const auto& file) {
    const std::string name = DataName(file.second.uploader, file.first);
    const auto object = std::ranges::lower_bound(objects, name, {}, &ObjectInfo::name);
    return object == objects.end() || object->name != name || object->size != file.second.size;
  });
  return bases;
}

}  // namespace

Status Job::Claim(const Manifest& manifest) {
  const auto outcome = root_->ReadOutcome(manifest.id, {});
  if (!outcome.ok() && outcome.status().code() != StatusCode::kNotFound) return outcome.status();
  if (!outcome.ok() || (*outcome)->abandoned || (*outcome)->attempt != manifest.attempt) {
    return Error(StatusCode::kNotFound,
                 "the snapshot is not in '{}', so it cannot be claimed there",
                 Printable(root_->store().uri()));
  }
  const std::lock_guard lock(mutex_);
  if (has_begun_ && token_ != manifest.job) {
    return {StatusCode::kInvalidArgument,
            "another job's snapshot can be claimed only before the first Begin()"};
  }
  token_ = manifest.job;
  claimed_ = manifest.id;
  return {};
}

Result<Reservation> Job::Reserve(const std::stop_token& cancel) {
  for (int i = 0; i < kReservationTries; ++i) {
    WEIR_ASSIGN_OR_RETURN(std::optional<Reservation> reservation, TryToReserve(cancel));
    if (reservation) return *std::move(reservation);
  }
  return Error(StatusCode::kIoError, "cannot begin a snapshot in '{}': others came first {} times",
               Printable(root_->store().uri()), kReservationTries);
}

Result<std::optional<Reservation>> Job::TryToReserve(const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  has_begun_ = true;
  Reservation mine = {.job = token_};
  const std::optional<SnapshotId> claimed = claimed_;
  lock.unlock();

  // An id moves from the first folder to the second, so this order cannot miss it.
  WEIR_ASSIGN_OR_RETURN(const auto pending, root_->store().List(kPendingFolder, cancel));
  WEIR_ASSIGN_OR_RETURN(const auto outcomes, root_->ListOutcomes(cancel));
  SnapshotId last = outcomes.empty() ? 0 : outcomes.back();
  for (const ObjectInfo& object : pending) last = std::max(last, IdInName(object.name).value_or(0));
  if (last == INT64_MAX) return Status(StatusCode::kLimitExceeded, "the snapshot ids are used up");
  mine.id = last + 1;

  WEIR_ASSIGN_OR_RETURN(Bases bases, FindBases(*root_, outcomes, mine.job, claimed, cancel));
  mine.intent = {root_->NewToken(), std::move(bases.files)};
  WEIR_ASSIGN_OR_RETURN(const std::string intent, EncodeIntent(mine.intent));
  const Status created = root_->store().Create(IntentName(mine.id), intent, cancel);
  if (created.code() == StatusCode::kAlreadyExists) return std::nullopt;
  WEIR_RETURN_IF_ERROR(created);

  // Any time may have passed since the listing. The pins hold only if the bases outlasted their
  // writing, and the id is new only if no outcome has reached it: the highest is never deleted.
  const auto now = root_->ListOutcomes(cancel);
  const auto remains = [&](SnapshotId id) { return std::ranges::binary_search(*now, id); };
  if (now.ok() && (now->empty() || now->back() < mine.id) &&
      std::ranges::all_of(bases.ids, remains)) {
    return mine;
  }
  Drop(mine.id);
  WEIR_RETURN_IF_ERROR(now.status());
  return std::nullopt;
}

void Job::Drop(SnapshotId id) {
  const std::lock_guard lock(mutex_);
  dropped_.insert(id);
}

Result<CollectionPlan> Job::Collect(const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  const CollectionRules rules = {root_->options().retain, token_, dropped_};
  lock.unlock();
  WEIR_ASSIGN_OR_RETURN(CollectionPlan done, CollectGarbage(*root_, rules, cancel));
  lock.lock();
  for (const SnapshotId id : rules.dropped) dropped_.erase(id);
  return done;
}

}  // namespace weir
