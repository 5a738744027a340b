#include "snapshot/repository/job.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/error.h"
#include "snapshot/repository/layout.h"
#include "snapshot/repository/ownership.h"

namespace weir {
namespace {

constexpr int kReservationTries = 100;

// The snapshots whose files a new one may reuse.
struct Bases {
  std::vector<SnapshotId> ids;
  DataObjects files;
};

Result<Bases> FindBases(Root& root, const std::vector<SnapshotId>& outcomes, const Token& job,
                        std::optional<SnapshotId> base, const std::stop_token& cancel) {
  Bases bases;
  for (const SnapshotId id : std::views::reverse(outcomes)) {
    if (!bases.ids.empty() && id != base) continue;
    const auto outcome = root.RecallOutcome(id, cancel);
    if (outcome.status().code() == StatusCode::kNotFound || IsUnreadable(outcome.status()))
      continue;
    WEIR_RETURN_IF_ERROR(outcome.status());
    if ((*outcome)->abandoned || ((*outcome)->job != job && id != base)) continue;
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
  if (has_begun_ && owner_.job != manifest.job) {
    return {StatusCode::kInvalidArgument,
            "another job's snapshot can be claimed only before the first Begin()"};
  }
  const Status standing =
      owner_.job == manifest.job ? CheckOwner(*root_, owner_, {}) : Fenced(*root_);
  if (standing.code() == StatusCode::kFenced) {
    WEIR_ASSIGN_OR_RETURN(owner_, TakeOver(*root_, manifest.job, {}));
  } else {
    WEIR_RETURN_IF_ERROR(standing);
  }
  base_ = manifest.id;
  roster_.Reset((*outcome)->info.operators);
  return {};
}

void Job::DropOperator(std::string_view operator_id) {
  const std::lock_guard lock(mutex_);
  roster_.Drop(operator_id);
}

Status Job::RecordOperators(SnapshotId id, std::span<const std::string> operator_ids) {
  const std::lock_guard lock(mutex_);
  return roster_.Record(id, operator_ids);
}

Result<Reservation> Job::Reserve(std::span<const std::string> operator_ids,
                                 const std::stop_token& cancel) {
  {
    const std::lock_guard lock(mutex_);
    WEIR_RETURN_IF_ERROR(roster_.Admit(operator_ids));
  }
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
  const Owner owner = owner_;
  const std::optional<SnapshotId> base = base_;
  lock.unlock();

  // So that a former owner writes nothing. The check that counts comes after the intent.
  WEIR_RETURN_IF_ERROR(CheckOwner(*root_, owner, cancel));

  // An id moves from the first folder to the second, so this order cannot miss it.
  WEIR_ASSIGN_OR_RETURN(const auto pending, root_->store().List(kPendingFolder, cancel));
  WEIR_ASSIGN_OR_RETURN(const auto outcomes, root_->ListOutcomes(cancel));
  SnapshotId last = outcomes.empty() ? 0 : outcomes.back();
  for (const ObjectInfo& object : pending) last = std::max(last, IdInName(object.name).value_or(0));
  if (last == INT64_MAX) return Status(StatusCode::kLimitExceeded, "the snapshot ids are used up");
  Reservation mine = {.id = last + 1};

  WEIR_ASSIGN_OR_RETURN(Bases bases, FindBases(*root_, outcomes, owner.job, base, cancel));
  mine.intent = {root_->NewToken(), std::move(bases.files), owner};
  WEIR_ASSIGN_OR_RETURN(const std::string intent, EncodeIntent(mine.intent));
  const Status created = root_->store().Create(IntentName(mine.id), intent, cancel);
  if (created.code() == StatusCode::kAlreadyExists) return std::nullopt;
  WEIR_RETURN_IF_ERROR(created);

  // Any time may have passed since the listing. The pins hold only if the bases outlasted their
  // writing, and the id is new only if no outcome has reached it: the highest is never deleted.
  const auto now = root_->ListOutcomes(cancel);
  const auto remains = [&](SnapshotId id) { return std::ranges::binary_search(*now, id); };
  const Status status = now.ok() ? CheckOwner(*root_, owner, cancel) : now.status();
  if (status.ok() && (now->empty() || now->back() < mine.id) &&
      std::ranges::all_of(bases.ids, remains)) {
    return mine;
  }
  Drop(mine.id);
  WEIR_RETURN_IF_ERROR(status);
  return std::nullopt;
}

void Job::Drop(SnapshotId id) {
  const std::lock_guard lock(mutex_);
  // A destructor calls this. Without the note, the collector takes the snapshot for a crashed one.
  std::ignore = CatchOutOfMemory([&] {
    dropped_.insert(id);
    return Status();
  });
}

CollectionPlan Job::Collect(const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  const CollectionRules rules = {root_->options().retain, owner_, dropped_};
  lock.unlock();
  CollectionPlan done;
  if (Result<CollectionPlan> result = CollectGarbage(*root_, rules, cancel); result.ok()) {
    done = *std::move(result);
    lock.lock();
    for (const SnapshotId id : rules.dropped) {
      if (!std::ranges::binary_search(done.running, id)) dropped_.erase(id);
    }
  } else {
    done.failures.push_back(result.status().WithContext("the collector stopped"));
  }
  for (const Status& damage : done.damage) {
    done.failures.push_back(
        damage.WithContext("files that may belong to a damaged snapshot were kept"));
  }
  if (!cancel.stop_requested()) collector_failures_ += done.failures.size();
  return done;
}

void Job::CollectAndReport(const std::stop_token& cancel) {
  const CollectionPlan done = Collect(cancel);
  const auto& report = root_->options().on_collector_failure;
  if (!report || cancel.stop_requested()) return;
  for (const Status& failure : done.failures) report(failure);
}

}  // namespace weir
