#include "weir/repository.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "snapshot/repository/attempt.h"
#include "snapshot/repository/stored_snapshot.h"

namespace weir {

Result<Snapshot> Snapshot::Load(std::string_view uri, const RepositoryOptions& options) {
  return RepositorySeams().Load(uri, options);
}

const SnapshotInfo& Snapshot::info() const { return stored_->info; }

Result<std::vector<StateDescriptor>> Snapshot::States(std::string_view operator_id) const {
  return CatchOutOfMemory([&]() -> Result<std::vector<StateDescriptor>> {
    WEIR_ASSIGN_OR_RETURN(const std::vector<Part> parts, stored_->Parts(operator_id));
    std::vector<StateDescriptor> states;
    std::set<std::pair<std::string_view, std::string_view>> names;
    const auto add = [&](const StateDescriptor& state) {
      if (names.emplace(state.owner, state.name).second) states.push_back(state);
    };
    for (const Part& part : parts) {
      for (const StoredState& state : part.states) add(state.descriptor);
      for (const StoredOperatorState& state : part.operator_states) add(state.descriptor);
    }
    return states;
  });
}

Result<RestoreSource> Snapshot::Source(std::string_view operator_id, std::stop_token cancel) const {
  return CatchOutOfMemory([&]() -> Result<RestoreSource> {
    WEIR_ASSIGN_OR_RETURN(const auto* descriptions, stored_->Descriptions(operator_id));
    return RestoreSource{
        .descriptions = *descriptions,
        .fetch = [stored = stored_, stop = cancel](
                     std::span<const CutFile> files) { return stored->Fetch(files, stop); },
        .remote = [stored = stored_, stop = cancel](
                      const RestoreNeeds& needs) { return stored->Remote(needs, stop); },
        .cancel = cancel,
        .place_of = [stored = stored_](std::string_view id) { return stored->PlaceOf(id); }};
  });
}

SnapshotId PendingSnapshot::id() const { return attempt_->id(); }

void PendingSnapshot::Add(PendingCut cut) const { attempt_->Add(std::move(cut)); }

Status PendingSnapshot::Wait(const std::stop_token& cancel) const {
  return CatchOutOfMemory([&] { return attempt_->Wait(cancel); });
}

Result<SnapshotInfo> PendingSnapshot::Publish(const std::stop_token& cancel) const {
  return CatchOutOfMemory([&] { return attempt_->Publish(cancel); });
}

Status PendingSnapshot::Abort(const std::stop_token& cancel) const {
  return CatchOutOfMemory([&] { return attempt_->Abort(cancel); });
}

Result<Repository> Repository::Open(std::string_view uri, const RepositoryOptions& options) {
  return RepositorySeams().Open(uri, options);
}

Status Repository::Claim(const Snapshot& snapshot) const {
  return CatchOutOfMemory([&] { return job_->Claim(snapshot.stored_->manifest); });
}

void Repository::DropOperator(std::string_view operator_id) const {
  job_->DropOperator(operator_id);
}

Result<PendingSnapshot> Repository::Begin(std::vector<std::string> operator_ids,
                                          const std::stop_token& cancel) const {
  return CatchOutOfMemory([&]() -> Result<PendingSnapshot> {
    WEIR_ASSIGN_OR_RETURN(auto attempt, Attempt::Begin(job_, std::move(operator_ids), cancel));
    return PendingSnapshot(std::move(attempt));
  });
}

Result<PendingSnapshot> Repository::Join(SnapshotId id, const std::stop_token& cancel) const {
  return CatchOutOfMemory([&]() -> Result<PendingSnapshot> {
    WEIR_ASSIGN_OR_RETURN(auto attempt, Attempt::Join(job_, id, cancel));
    return PendingSnapshot(std::move(attempt));
  });
}

Result<std::vector<SnapshotInfo>> Repository::List(const std::stop_token& cancel) const {
  return CatchOutOfMemory([&]() -> Result<std::vector<SnapshotInfo>> {
    Root& root = *job_->root();
    WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> ids, root.ListOutcomes(cancel));
    std::vector<SnapshotInfo> snapshots;
    for (const SnapshotId id : ids) {
      const auto outcome = root.RecallOutcome(id, cancel);
      if (outcome.status().code() == StatusCode::kNotFound) continue;  // It has just expired.
      WEIR_RETURN_IF_ERROR(outcome.status());
      if (!(*outcome)->abandoned) snapshots.push_back((*outcome)->info);
    }
    return snapshots;
  });
}

Result<Collected> Repository::Collect(const std::stop_token& cancel) const {
  return CatchOutOfMemory([&]() -> Result<Collected> {
    const CollectionPlan done = job_->Collect(cancel);
    if (!done.failures.empty()) return done.failures.front();
    return Collected{done.expired.size(), done.abandoned.size(),
                     done.garbage.size() + done.unfinished.size(), done.bytes()};
  });
}

std::uint64_t Repository::collector_failures() const { return job_->collector_failures(); }

Result<Repository> RepositorySeams::Open(std::string_view uri,
                                         const RepositoryOptions& options) const {
  return CatchOutOfMemory([&]() -> Result<Repository> {
    WEIR_ASSIGN_OR_RETURN(auto root, Root::Open(uri, options, *this));
    return Repository(std::make_shared<Job>(std::move(root)));
  });
}

Result<Snapshot> RepositorySeams::Load(std::string_view uri,
                                       const RepositoryOptions& options) const {
  return CatchOutOfMemory([&]() -> Result<Snapshot> {
    WEIR_ASSIGN_OR_RETURN(const Location location, Locate(uri, options, *this));
    WEIR_ASSIGN_OR_RETURN(StoredSnapshot stored, StoredSnapshot::Read(location));
    return Snapshot(std::make_shared<const StoredSnapshot>(std::move(stored)));
  });
}

bool RepositorySeams::StepUpload(const PendingSnapshot& snapshot) {
  return snapshot.attempt_->uploader().Step();
}

}  // namespace weir
