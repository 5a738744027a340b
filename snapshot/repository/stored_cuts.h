#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "snapshot/repository/root.h"

namespace weir {

// The cuts of this process whose backends have yet to hear how their snapshot ended. Thread-safe.
class StoredCuts {
 public:
  // Tells the cut's backend of the place, unless all its files are on the disk for good. Fails if
  // that backend's cuts are in another order than their snapshots: retention would then delete
  // what it relies on.
  Status Add(SnapshotId id, const Token& attempt, const Cut& cut,
             std::shared_ptr<RemoteFiles> place);

  // For a snapshot that was never offered for publication.
  void Withdraw(SnapshotId id);

  void PassOn(SnapshotId id, const Outcome& ended);

  // Reads the outcomes up to this id, and passes them on. What fails is left to the next call.
  void LearnOutcomes(Root& root, SnapshotId last, const std::stop_token& cancel);

 private:
  struct Waiting {
    StoredCut cut;
    Token attempt;
    std::vector<ContentHash> files;
  };
  using Backend = std::weak_ptr<const void>;

  Status CheckOrder(SnapshotId id, const Backend& backend, std::uint64_t cut);
  std::vector<Waiting> Take(SnapshotId id);

  std::mutex mutex_;
  std::map<SnapshotId, std::vector<Waiting>> waiting_;
  // For each backend, the numbers of the cuts that its latest snapshots have.
  std::map<Backend, std::map<SnapshotId, std::uint64_t>, std::owner_less<>> order_;
};

}  // namespace weir
