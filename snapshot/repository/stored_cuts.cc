#include "snapshot/repository/stored_cuts.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "backend/cut_contents.h"
#include "base/error.h"
#include "runtime/disk/patience.h"

namespace weir {

Status StoredCuts::Add(SnapshotId id, const Token& attempt, const Cut& cut,
                       std::shared_ptr<RemoteFiles> place) {
  // Not by the cut's files: of two with the same content, it shows one, and the other may be
  // remote.
  const CutContents& contents = CutContents::Of(cut);
  std::vector<ContentHash> files;
  for (const auto& [file, identity] : contents.listed) {
    if (file->SettledPath().empty()) files.push_back(identity.hash);
  }
  if (files.empty() && !contents.directory->patience().disk().is_limited()) return {};
  WEIR_RETURN_IF_ERROR(CheckOrder(id, contents.directory, contents.number));
  WEIR_ASSIGN_OR_RETURN(StoredCut stored, cut.StoreAt(std::move(place)));
  const std::lock_guard lock(mutex_);
  waiting_[id].push_back({std::move(stored), attempt, std::move(files)});
  return {};
}

Status StoredCuts::CheckOrder(SnapshotId id, const Backend& backend, std::uint64_t cut) {
  constexpr std::size_t kRemembered = 64;
  const std::lock_guard lock(mutex_);
  if (!order_.contains(backend)) {
    std::erase_if(order_, [](const auto& known) { return known.first.expired(); });
  }
  std::map<SnapshotId, std::uint64_t>& cuts = order_[backend];
  for (const auto& [other_id, other_cut] : cuts) {
    if ((other_id < id && other_cut > cut) || (other_id > id && other_cut < cut)) {
      return Error(StatusCode::kInvalidArgument,
                   "a backend with remote files took its cuts for the snapshots {} and {} in the "
                   "wrong order; the later snapshot needs the later cut",
                   std::min(id, other_id), std::max(id, other_id));
    }
  }
  cuts[id] = cut;
  if (cuts.size() > kRemembered) cuts.erase(cuts.begin());
  return {};
}

std::vector<StoredCuts::Waiting> StoredCuts::Take(SnapshotId id) {
  const std::lock_guard lock(mutex_);
  auto taken = waiting_.extract(id);
  return taken ? std::move(taken.mapped()) : std::vector<Waiting>();
}

void StoredCuts::Withdraw(SnapshotId id) {
  for (const Waiting& waiting : Take(id)) waiting.cut.Withdraw();
}

void StoredCuts::PassOn(SnapshotId id, const Outcome& ended) {
  const auto is_stored = [&](const ContentHash& file) { return ended.files.contains(file); };
  for (const auto& [cut, attempt, files] : Take(id)) {
    // It may have been published with another's part in place of this one.
    if (!ended.abandoned && ended.attempt == attempt && std::ranges::all_of(files, is_stored)) {
      cut.Confirm();
    } else {
      cut.Withdraw();
    }
  }
  if (ended.abandoned) return;
  // Backends forget the older snapshots by themselves.
  const std::lock_guard lock(mutex_);
  waiting_.erase(waiting_.begin(), waiting_.lower_bound(id));
}

void StoredCuts::LearnOutcomes(Root& root, SnapshotId last, const std::stop_token& cancel) {
  std::vector<SnapshotId> ids;
  std::unique_lock lock(mutex_);
  for (const SnapshotId id : std::views::keys(waiting_)) {
    if (id <= last) ids.push_back(id);
  }
  lock.unlock();

  for (const SnapshotId id : std::views::reverse(ids)) {
    const auto outcome = root.RecallOutcome(id, cancel);
    if (outcome.status().code() == StatusCode::kNotFound) continue;
    if (!outcome.ok()) return;
    PassOn(id, **outcome);
    if (!(*outcome)->abandoned) return;
  }
}

}  // namespace weir
