// A file always has a holder while it is needed: first the intent of the snapshot that uploads it,
// then that snapshot's manifest, then the intent of one that reuses it, and so on. Each holder is
// written before the one before it goes. So a file that is listed first, and has no holder at some
// later moment, will never have one again. A hold is one more holder, which counts only if it was
// written while the manifest was there.

#include "snapshot/repository/collector.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/parallel_parts.h"
#include "snapshot/repository/layout.h"
#include "snapshot/repository/ownership.h"
#include "snapshot/repository/setbacks.h"

namespace weir {
namespace {

using TimePoint = std::chrono::system_clock::time_point;

constexpr int kInventoryTries = 100;

struct Holders {
  std::vector<SnapshotId> decided;
  std::map<SnapshotId, std::shared_ptr<const Outcome>> outcomes;  // The readable ones of them.
  std::map<SnapshotId, DataObjects> running;                      // With what each has pinned.
  std::map<SnapshotId, Status> damaged;
  std::vector<ObjectInfo> pending;
  std::map<SnapshotId, DataObjects> held;
  std::vector<ObjectInfo> ended_leases;
};

struct Inventory {
  std::vector<ObjectInfo> data;
  std::vector<UnfinishedUpload> unfinished;
  Holders holders;
  // Listed last, so that an owner who is not fenced here was not when the holders were read.
  std::vector<ObjectInfo> claims;
  std::map<Token, std::uint64_t> latest_epochs;
};

// Zero for a claim or a hold.
SnapshotId IdOf(const auto& object) { return IdInName(object.name).value_or(0); }

template <typename Entry>
Result<std::vector<Entry>> OnlyOurs(Result<std::vector<Entry>> entries) {
  if (!entries.ok()) return entries;
  std::erase_if(*entries, [](const Entry& entry) {
    return !IdInName(entry.name) && !OwnerInName(entry.name) && !LeaseInName(entry.name);
  });
  return entries;
}

// Nullopt if the holders changed while they were read.
Result<std::optional<Holders>> TryToReadHolders(Root& root, const std::stop_token& cancel) {
  Holders holders;
  bool changed = false;
  // A newer format may follow other rules, so it stops the collector, as a failing store does.
  const auto note = [&](SnapshotId id, const Status& failure) {
    if (failure.code() == StatusCode::kNotFound) {
      changed = true;
    } else if (IsUnreadable(failure) && failure.code() != StatusCode::kIncompatible) {
      holders.damaged[id] = failure;
    } else {
      return failure;
    }
    return Status();
  };

  WEIR_ASSIGN_OR_RETURN(holders.decided, root.ListOutcomes(cancel));
  for (const SnapshotId id : holders.decided) {
    const auto outcome = root.RecallOutcome(id, cancel);
    if (outcome.ok()) holders.outcomes[id] = *outcome;
    WEIR_RETURN_IF_ERROR(note(id, outcome.status()));
  }
  WEIR_ASSIGN_OR_RETURN(holders.pending, OnlyOurs(root.store().List(kPendingFolder, cancel)));
  for (const ObjectInfo& object : holders.pending) {
    const SnapshotId id = IdOf(object);
    if (object.name != IntentName(id) || std::ranges::binary_search(holders.decided, id)) continue;
    Result<Intent> intent = root.ReadIntent(id, cancel);
    holders.running[id] = intent.ok() ? std::move(intent->reusable) : DataObjects();
    WEIR_RETURN_IF_ERROR(note(id, intent.status()));
  }
  // A lease that had ended before the listing was renewed before it too, if at all.
  const auto now = std::chrono::floor<std::chrono::seconds>(root.Now());
  WEIR_ASSIGN_OR_RETURN(const auto leases, OnlyOurs(root.store().List(kHoldFolder, cancel)));
  for (const ObjectInfo& object : leases) {
    const Lease lease = LeaseInName(object.name).value();
    if (lease.end < now) {
      holders.ended_leases.push_back(object);
    } else if (!holders.held.contains(lease.id)) {
      Result<Intent> hold = root.ReadIntent(object.name, cancel);
      if (hold.ok()) holders.held[lease.id] = std::move(hold->reusable);
      WEIR_RETURN_IF_ERROR(note(lease.id, hold.status()));
    }
  }
  WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> decided, root.ListOutcomes(cancel));
  if (changed || decided != holders.decided) return std::nullopt;
  return holders;
}

Result<Holders> ReadHolders(Root& root, const std::stop_token& cancel) {
  for (int i = 0; i < kInventoryTries; ++i) {
    WEIR_ASSIGN_OR_RETURN(std::optional<Holders> holders, TryToReadHolders(root, cancel));
    if (holders) return *std::move(holders);
  }
  return Error(StatusCode::kIoError, "the snapshots in '{}' change too fast to be collected",
               Printable(root.store().uri()));
}

Status ListUnfinished(ObjectStore& store, std::vector<UnfinishedUpload>& all,
                      const std::stop_token& cancel) {
  for (const std::string_view folder :
       {kDataFolder, kPendingFolder, kOutcomeFolder, kOwnerFolder, kHoldFolder}) {
    // On S3 only files travel in parts.
    if (folder != kDataFolder && !store.LocalPath(OutcomeName(1))) break;
    WEIR_ASSIGN_OR_RETURN(const auto uploads, OnlyOurs(store.ListUnfinished(folder, cancel)));
    all.insert(all.end(), uploads.begin(), uploads.end());
  }
  return {};
}

Result<Inventory> TakeInventory(Root& root, Setbacks& setbacks, const std::stop_token& cancel) {
  ObjectStore& store = root.store();
  Inventory inventory;
  WEIR_ASSIGN_OR_RETURN(inventory.data, OnlyOurs(store.List(kDataFolder, cancel)));
  setbacks.Try("list unfinished uploads",
               [&] { return ListUnfinished(store, inventory.unfinished, cancel); });
  WEIR_ASSIGN_OR_RETURN(inventory.holders, ReadHolders(root, cancel));
  WEIR_ASSIGN_OR_RETURN(inventory.claims, OnlyOurs(store.List(kOwnerFolder, cancel)));
  for (const ObjectInfo& claim : inventory.claims) {
    const Owner owner = OwnerInName(claim.name).value();
    inventory.latest_epochs[owner.job] = std::max(inventory.latest_epochs[owner.job], owner.epoch);
  }
  return inventory;
}

bool IsFormer(const Inventory& inventory, const Owner& owner) {
  const auto latest = inventory.latest_epochs.find(owner.job);
  return latest != inventory.latest_epochs.end() && latest->second > owner.epoch;
}

bool IsPastGrace(const Root& root, TimePoint alive_at) {
  // A store's clock may be ahead of ours, which must not keep a period of zero from ending.
  const auto idle = std::chrono::floor<std::chrono::seconds>(root.Now() - alive_at);
  return std::max(idle, std::chrono::seconds(0)) >= root.options().grace_period;
}

std::vector<SnapshotId> ChooseExpired(const Holders& holders, const CollectionRules& rules) {
  std::set<SnapshotId> expired;
  std::ranges::set_intersection(holders.decided, rules.unwanted,
                                std::inserter(expired, expired.end()));
  std::map<Token, std::uint64_t> newer;
  for (const auto& [id, outcome] : std::views::reverse(holders.outcomes)) {
    if (rules.retain == 0 || outcome->abandoned) continue;
    if (rules.owner && outcome->job != rules.owner->job) continue;
    if (++newer[outcome->job] > rules.retain) expired.insert(id);
  }
  return {expired.begin(), expired.end()};
}

std::vector<SnapshotId> ChooseAbandoned(const Root& root, const Inventory& inventory,
                                        const CollectionRules& rules) {
  std::set<SnapshotId> alive;
  for (const auto* objects : {&inventory.data, &inventory.holders.pending}) {
    for (const ObjectInfo& object : *objects) {
      if (!IsPastGrace(root, object.modified)) alive.insert(IdOf(object));
    }
  }
  for (const UnfinishedUpload& upload : inventory.unfinished) {
    if (upload.alive_at && !IsPastGrace(root, *upload.alive_at)) alive.insert(IdOf(upload));
  }
  std::vector<SnapshotId> abandoned;
  for (const auto& [id, pins] : inventory.holders.running) {
    if (rules.dropped.contains(id) || !alive.contains(id)) abandoned.push_back(id);
  }
  return abandoned;
}

// Fills in what has no holder.
void FindGarbage(const Root& root, const Inventory& inventory, CollectionPlan& plan) {
  const Holders& holders = inventory.holders;
  std::set<std::string> held;
  const auto hold = [&](const DataObjects& files) {
    for (const auto& [hash, object] : files) held.insert(DataName(object.uploader, hash));
  };
  for (const auto& [id, outcome] : holders.outcomes) hold(outcome->files);
  for (const auto& [id, pins] : holders.running) {
    hold(pins);
    plan.running.push_back(id);
  }
  for (const auto& [id, files] : holders.held) {
    hold(files);
    plan.held.push_back(id);
  }
  plan.garbage = holders.ended_leases;
  for (const auto& [id, failure] : holders.damaged) plan.damage.push_back(failure);
  // No snapshot lists a file that a later one uploaded.
  const SnapshotId unknown_up_to = holders.damaged.empty() ? 0 : holders.damaged.rbegin()->first;

  for (const ObjectInfo& object : holders.pending) {
    // A part without its intent may be one of a snapshot that began during the listing.
    const bool has_ended = !holders.decided.empty() && IdOf(object) <= holders.decided.back();
    if (has_ended && !holders.running.contains(IdOf(object))) plan.garbage.push_back(object);
  }
  for (const ObjectInfo& object : inventory.data) {
    const SnapshotId id = IdOf(object);
    if (id > unknown_up_to && !holders.running.contains(id) && !held.contains(object.name)) {
      plan.garbage.push_back(object);
    }
  }
  for (const auto& [id, outcome] : holders.outcomes) {
    if (outcome->abandoned == Abandonment::kWithdrawn && id < holders.decided.back()) {
      plan.garbage.push_back({OutcomeName(id)});
    }
  }
  for (const ObjectInfo& claim : inventory.claims) {
    if (IsFormer(inventory, OwnerInName(claim.name).value())) plan.garbage.push_back(claim);
  }
  for (const UnfinishedUpload& upload : inventory.unfinished) {
    // Only a file is sure to have an intent before its upload starts.
    const bool is_dead = upload.name.starts_with(kDataFolder) ||
                         (upload.alive_at && IsPastGrace(root, *upload.alive_at));
    if (is_dead && !holders.running.contains(IdOf(upload))) plan.unfinished.push_back(upload);
  }
}

// Writes the marks and deletes the manifests, and leaves in `plan` only what it did.
void EndSnapshots(Root& root, const CollectionRules& rules, CollectionPlan& plan,
                  Setbacks& setbacks, const std::stop_token& cancel) {
  for (const SnapshotId id : std::exchange(plan.abandoned, {})) {
    setbacks.Try("abandon a snapshot", [&] {
      const Status marked = root.Abandon(
          id, rules.dropped.contains(id) ? Abandonment::kWithdrawn : Abandonment::kFenced, cancel);
      if (marked.ok()) plan.abandoned.push_back(id);
      return marked.code() == StatusCode::kAlreadyExists ? Status() : marked;
    });
  }
  constexpr std::string_view kExpire = "expire a snapshot";
  const std::vector<SnapshotId> chosen = std::exchange(plan.expired, {});
  if (chosen.empty() || !setbacks.Try(kExpire, [&] { return root.Sync(kOutcomeFolder); })) return;
  for (const SnapshotId id : chosen) {
    const auto expire = [&] {
      WEIR_RETURN_IF_ERROR(root.store().Delete(IntentName(id), cancel));
      return root.store().Delete(OutcomeName(id), cancel);
    };
    if (setbacks.Try(kExpire, expire)) plan.expired.push_back(id);
  }
}

// What shows that an object is garbage must outlast its deletion.
Status SyncEvidence(Root& root, const std::vector<ObjectInfo>& garbage) {
  if (garbage.empty()) return {};
  WEIR_RETURN_IF_ERROR(root.Sync(kOutcomeFolder));
  const auto is_claim = [](const ObjectInfo& object) {
    return object.name.starts_with(kOwnerFolder);
  };
  return std::ranges::any_of(garbage, is_claim) ? root.Sync(kOwnerFolder) : Status();
}

// Leaves in `plan` only what it deleted.
Status DeleteGarbage(Root& root, CollectionPlan& plan, Setbacks& setbacks,
                     const std::stop_token& cancel) {
  const std::vector<ObjectInfo> garbage = std::exchange(plan.garbage, {});
  WEIR_RETURN_IF_ERROR(SyncEvidence(root, garbage));
  std::vector<std::uint8_t> deleted(garbage.size());
  const auto delete_one = [&](std::uint64_t index, const std::stop_token& stop) {
    deleted[index] = static_cast<std::uint8_t>(setbacks.Try(
        "delete a file", [&] { return root.store().Delete(garbage[index].name, stop); }));
    return Status();
  };
  // Deleting is bound by round trips on S3, and by one directory's lock on a disk.
  const std::uint32_t threads = root.store().LocalPath(OutcomeName(1)) ? 1 : root.threads();
  WEIR_RETURN_IF_ERROR(
      ForEachPart(garbage.size(), static_cast<int>(std::max(threads, 1U)), cancel, delete_one));
  for (std::size_t i = 0; i < garbage.size(); ++i) {
    if (deleted[i] != 0) plan.garbage.push_back(garbage[i]);
  }
  std::erase_if(plan.unfinished, [&](const UnfinishedUpload& upload) {
    return !setbacks.Try("remove an unfinished upload",
                         [&] { return root.store().RemoveUnfinished(upload, cancel); });
  });
  return CheckCancelled(cancel);
}

CollectionPlan ChooseEndings(const Root& root, const Inventory& inventory,
                             const CollectionRules& rules) {
  CollectionPlan plan = {.abandoned = ChooseAbandoned(root, inventory, rules)};
  if (rules.owner && IsFormer(inventory, *rules.owner)) {
    plan.failures.push_back(Fenced(root));
  } else {
    plan.expired = ChooseExpired(inventory.holders, rules);
  }
  return plan;
}

}  // namespace

std::uint64_t CollectionPlan::bytes() const {
  std::uint64_t sum = 0;
  for (const ObjectInfo& object : garbage) sum += object.size;
  return sum;
}

Result<CollectionPlan> PlanCollection(Root& root, const CollectionRules& rules,
                                      const std::stop_token& cancel) {
  Setbacks setbacks(root);
  WEIR_ASSIGN_OR_RETURN(Inventory inventory, TakeInventory(root, setbacks, cancel));
  CollectionPlan plan = ChooseEndings(root, inventory, rules);
  Holders& holders = inventory.holders;
  for (const SnapshotId id : plan.expired) {
    holders.outcomes.erase(id);
    holders.damaged.erase(id);
  }
  for (const SnapshotId id : plan.abandoned) {
    holders.running.erase(id);
    holders.damaged.erase(id);
    holders.decided.insert(std::ranges::upper_bound(holders.decided, id), id);
  }
  FindGarbage(root, inventory, plan);
  setbacks.AppendTo(plan.failures);
  return plan;
}

Result<CollectionPlan> CollectGarbage(Root& root, const CollectionRules& rules,
                                      const std::stop_token& cancel) {
  Setbacks setbacks(root);
  WEIR_ASSIGN_OR_RETURN(Inventory inventory, TakeInventory(root, setbacks, cancel));
  CollectionPlan plan = ChooseEndings(root, inventory, rules);
  if (!plan.expired.empty() || !plan.abandoned.empty()) {
    EndSnapshots(root, rules, plan, setbacks, cancel);
    // Until they ended, those snapshots could pass their files on to others.
    WEIR_ASSIGN_OR_RETURN(inventory, TakeInventory(root, setbacks, cancel));
  }
  FindGarbage(root, inventory, plan);
  WEIR_RETURN_IF_ERROR(DeleteGarbage(root, plan, setbacks, cancel));
  if (!rules.owner) {  // A job has done this along with its own probe.
    setbacks.Try("clean up after writers", [&] { return root.store().RemoveLeftovers(cancel); });
  }
  setbacks.AppendTo(plan.failures);
  return plan;
}

}  // namespace weir
