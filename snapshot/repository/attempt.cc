#include "snapshot/repository/attempt.h"

#include <map>
#include <tuple>

#include "backend/restore_plan.h"
#include "base/error.h"
#include "snapshot/repository/files_in_root.h"
#include "snapshot/repository/layout.h"
#include "snapshot/repository/ownership.h"

namespace weir {

Result<std::shared_ptr<Attempt>> Attempt::Begin(std::shared_ptr<Job> job,
                                                std::vector<std::string> operator_ids,
                                                const std::stop_token& cancel) {
  if (operator_ids.empty()) {
    return Status(StatusCode::kInvalidArgument, "a snapshot needs at least one operator");
  }
  WEIR_ASSIGN_OR_RETURN(Reservation reservation, job->Reserve(operator_ids, cancel));
  return std::shared_ptr<Attempt>(
      new Attempt(std::move(job), std::move(reservation), std::move(operator_ids)));
}

Result<std::shared_ptr<Attempt>> Attempt::Join(std::shared_ptr<Job> job, SnapshotId id,
                                               const std::stop_token& cancel) {
  Result<Intent> intent = job->root()->ReadIntent(id, cancel);
  if (intent.status().code() == StatusCode::kNotFound) {
    return Error(StatusCode::kNotFound, "no snapshot {} is running in '{}'", id,
                 Printable(job->root()->store().uri()));
  }
  WEIR_RETURN_IF_ERROR(intent.status());
  job->stored_cuts().LearnOutcomes(*job->root(), id - 1, cancel);
  return std::shared_ptr<Attempt>(
      new Attempt(std::move(job), {.id = id, .intent = *std::move(intent)}, {}));
}

Attempt::Attempt(std::shared_ptr<Job> job, Reservation reservation,
                 std::vector<std::string> operator_ids)
    : job_(std::move(job)),
      root_(*job_->root()),
      id_(reservation.id),
      owner_(reservation.intent.owner.value_or(Owner())),
      token_(reservation.intent.attempt),
      operator_ids_(std::move(operator_ids)),
      place_(root_.Offer(
          std::make_shared<FilesInRoot>(job_->root(), id_, reservation.intent.reusable))),
      uploader_(job_->root(), id_, std::move(reservation.intent.reusable)) {}

Attempt::~Attempt() {
  if (joined() || decided() || manifest_was_sent_) return;
  job_->Drop(id_);
  job_->stored_cuts().Withdraw(id_);
}

void Attempt::Add(PendingCut cut) {
  uploader_.Add([this, pending = std::move(cut)](const std::stop_token& stop) -> Result<LocalPart> {
    WEIR_ASSIGN_OR_RETURN(const Cut ready, pending.Wait(stop, CutFiles::kAnywhere));
    if (root_.options().serves_backends) {
      WEIR_RETURN_IF_ERROR(job_->stored_cuts().Add(id_, token_, ready, place_));
    }
    return LocalPart::Of(ready);
  });
}

Status Attempt::Wait(const std::stop_token& cancel) {
  const Result<std::set<std::string>> descriptions = uploader_.Wait(cancel);
  if (!joined()) {
    if (descriptions.ok()) return {};
    const std::lock_guard lock(mutex_);
    return published_ ? Status() : descriptions.status();
  }
  // A stored description tells the publisher that the part's files are all there.
  WEIR_RETURN_IF_ERROR(descriptions.status());
  for (const std::string& description : *descriptions) {
    const std::string name = PartPrefix(id_) + ContentHash::Of(description).ToHex();
    Status stored = root_.store().Create(name, description, cancel);
    if (!stored.ok() && stored.code() != StatusCode::kAlreadyExists) return stored;
  }
  return {};
}

Result<SnapshotInfo> Attempt::Publish(const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(OnlyForItsOwner());
  Result<std::set<std::string>> descriptions = uploader_.Wait(cancel);
  std::unique_lock lock(mutex_);
  if (published_) return *published_;
  if (abandoned_) return WhyAbandoned(cancel);
  WEIR_RETURN_IF_ERROR(descriptions.status());

  std::stop_source either;
  const std::stop_callback on_cancel(cancel, [&] { either.request_stop(); });
  const std::stop_callback on_abort(aborting_.get_token(), [&] { either.request_stop(); });
  WEIR_RETURN_IF_ERROR(TryToPublish(*std::move(descriptions), either.get_token()));
  uploader_.Stop(Error(StatusCode::kCancelled, "snapshot {} has ended", id_));
  TellBackends(cancel);
  if (!published_) return WhyAbandoned(cancel);
  SnapshotInfo info = *published_;
  lock.unlock();
  job_->CollectAndReport(cancel);
  return info;
}

Status Attempt::Abort(const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(OnlyForItsOwner());
  uploader_.Stop(Abandoned());
  aborting_.request_stop();
  std::ignore = uploader_.Wait(cancel);  // So that the collector finds all that was uploaded.

  std::unique_lock lock(mutex_);
  const bool was_decided = decided();
  if (!was_decided) {
    const Status marked = root_.Abandon(
        id_, manifest_was_sent_ ? Abandonment::kFenced : Abandonment::kWithdrawn, cancel);
    abandoned_ = marked.ok();
    WEIR_RETURN_IF_ERROR(marked.code() == StatusCode::kAlreadyExists ? LearnOutcome(cancel)
                                                                     : marked);
  }
  TellBackends(cancel);
  if (published_) {
    return Error(StatusCode::kAlreadyExists, "snapshot {} is already published", id_);
  }
  lock.unlock();
  if (!was_decided) job_->CollectAndReport(cancel);
  return {};
}

Status Attempt::OnlyForItsOwner() const {
  if (!joined()) return {};
  return Error(StatusCode::kInvalidArgument,
               "only the process that began snapshot {} can publish or abort it", id_);
}

Status Attempt::Abandoned() const {
  return Error(StatusCode::kCancelled,
               "snapshot {} was aborted, or abandoned after its grace period", id_);
}

Status Attempt::WhyAbandoned(const std::stop_token& cancel) const {
  if (aborting_.stop_requested()) return Abandoned();
  const Status standing = CheckOwner(root_, owner_, cancel);
  if (standing.code() != StatusCode::kFenced) return Abandoned();
  return standing.WithContext(fmt::format("snapshot {}", id_));
}

// One that has vanished since its manifest was sent may have been published.
void Attempt::TellBackends(const std::stop_token& cancel) {
  if (manifest_was_sent_) {
    job_->stored_cuts().LearnOutcomes(root_, id_, cancel);
  } else {
    job_->stored_cuts().Withdraw(id_);
  }
}

Status Attempt::LearnOutcome(const std::stop_token& cancel) {
  const auto outcome = root_.ReadOutcome(id_, cancel);
  if (outcome.status().code() == StatusCode::kNotFound) return {};
  WEIR_RETURN_IF_ERROR(outcome.status());
  WEIR_RETURN_IF_ERROR(root_.Sync(kOutcomeFolder));
  abandoned_ = (*outcome)->abandoned || (*outcome)->attempt != token_;
  if (!abandoned_) published_ = (*outcome)->info;
  return {};
}

// Success means that the outcome is decided, one way or the other.
Status Attempt::TryToPublish(std::set<std::string> descriptions, const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(LearnOutcome(cancel));
  if (decided()) return {};

  // An earlier try may have been published without our knowing, and have expired since. It must not
  // come back without its files. The intent is always deleted before the manifest.
  const Result<Intent> intent = root_.ReadIntent(id_, cancel);
  if (intent.ok() ? intent->attempt != token_ : intent.status().code() == StatusCode::kNotFound) {
    WEIR_RETURN_IF_ERROR(LearnOutcome(cancel));
    abandoned_ = !published_;
    return {};
  }
  WEIR_RETURN_IF_ERROR(intent.status());

  Result<Manifest> manifest = Assemble(descriptions);
  if (manifest.status().code() == StatusCode::kNotFound) {
    WEIR_RETURN_IF_ERROR(AddJoinedParts(descriptions, cancel));
    manifest = Assemble(descriptions);
  }
  WEIR_RETURN_IF_ERROR(manifest.status().WithContext(fmt::format("snapshot {}", id_)));
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, EncodeManifest(*manifest));

  if (!manifest_was_sent_) WEIR_RETURN_IF_ERROR(job_->RecordOperators(id_, operator_ids_));
  manifest_was_sent_ = true;
  Status created = root_.store().Create(OutcomeName(id_), bytes, cancel);
  if (created.ok()) {
    published_ = root_.Describe(*manifest, bytes.size());
    job_->stored_cuts().PassOn(id_, {.attempt = token_, .files = std::move(manifest->files)});
  }
  if (created.code() != StatusCode::kAlreadyExists) return created;
  WEIR_RETURN_IF_ERROR(LearnOutcome(cancel));
  abandoned_ = !published_;
  return {};
}

Status Attempt::AddJoinedParts(std::set<std::string>& descriptions,
                               const std::stop_token& cancel) const {
  WEIR_ASSIGN_OR_RETURN(const auto objects, root_.store().List(PartPrefix(id_), cancel));
  for (const ObjectInfo& object : objects) {
    if (!IdInName(object.name)) continue;
    WEIR_ASSIGN_OR_RETURN(std::string description,
                          root_.store().Read(object.name, kMaxRecordBytes, cancel));
    descriptions.insert(std::move(description));
  }
  return {};
}

Result<Manifest> Attempt::Assemble(const std::set<std::string>& descriptions) const {
  Manifest manifest = {id_, owner_.job, token_,
                       std::chrono::floor<std::chrono::milliseconds>(root_.Now())};
  std::map<std::string, std::vector<Part>> parts;
  std::map<std::pair<std::string, KeyGroup>, const std::string*> in_order;
  for (const std::string& operator_id : operator_ids_) parts[operator_id];
  for (const std::string& description : descriptions) {
    WEIR_ASSIGN_OR_RETURN(Part part, DecodePart(description));
    const auto siblings = parts.find(part.operator_id);
    if (siblings == parts.end()) {
      return Error(StatusCode::kInvalidArgument, "it was not begun for operator {}",
                   Quote(part.operator_id));
    }
    for (const StoredFile& file : part.Files()) {
      manifest.files[file.hash] = uploader_.Place(file.hash, file.size);
    }
    in_order[{part.operator_id, part.groups.begin}] = &description;
    part.tables = {};  // Most of a part, and not needed for the checks.
    siblings->second.push_back(std::move(part));
  }
  for (auto& [operator_id, all] : parts) {
    if (all.empty()) {
      return Error(StatusCode::kNotFound, "operator {}: all parts are missing", Quote(operator_id));
    }
    WEIR_RETURN_IF_ERROR(CheckParts(all, /*partial=*/false));
  }
  for (const auto& [place, description] : in_order) {
    manifest.operators[place.first].push_back(*description);
  }
  return manifest;
}

}  // namespace weir
