#pragma once

// Retention and garbage collection. Any number of processes may run them, at any time.

#include <cstdint>
#include <optional>
#include <set>
#include <stop_token>
#include <vector>

#include "snapshot/repository/root.h"

namespace weir {

// The grace period is the root's.
struct CollectionRules {
  std::uint32_t retain = 0;      // How many snapshots a job keeps, or 0 for all.
  std::optional<Owner> owner;    // Whose snapshots expire. Without one, each job's do.
  std::set<SnapshotId> dropped;  // Known never to be published, so they get no grace period.
  // These expire too, damaged ones included. REQUIRES: the root has a higher outcome, since the
  // highest is what keeps ids from being used again.
  std::set<SnapshotId> unwanted;
};

struct CollectionPlan {
  std::uint64_t bytes() const;  // Of the garbage.

  std::vector<SnapshotId> expired;
  std::vector<SnapshotId> abandoned;
  std::vector<SnapshotId> running;  // Unpublished, and within the grace period.
  std::vector<SnapshotId> held;     // Backends read their files in place.
  std::vector<ObjectInfo> garbage;  // Without the manifests of the expired.
  std::vector<UnfinishedUpload> unfinished;
  // Manifests and intents that cannot be read. Every file that they might list is kept.
  std::vector<Status> damage;
  std::vector<Status> failures;  // Of steps that the others did not need.
};

// What CollectGarbage() would do now. Changes nothing.
Result<CollectionPlan> PlanCollection(Root& root, const CollectionRules& rules,
                                      const std::stop_token& cancel = {});

// Returns what it did. Fails only if it cannot learn what is needed.
Result<CollectionPlan> CollectGarbage(Root& root, const CollectionRules& rules,
                                      const std::stop_token& cancel = {});

}  // namespace weir
