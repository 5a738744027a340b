#pragma once

#include <chrono>
#include <functional>
#include <string_view>

#include "base/hash.h"
#include "snapshot/object_store/object_store.h"
#include "weir/repository.h"

namespace weir {

// What tests and the simulator may change in a repository. Not part of the contract.
struct RepositorySeams {
  // Repository::Open() and Snapshot::Load().
  Result<Repository> Open(std::string_view uri, const RepositoryOptions& options = {}) const;
  Result<Snapshot> Load(std::string_view uri, const RepositoryOptions& options = {}) const;

  // For a repository without threads: awaits one cut or uploads one file. False if none is left.
  static bool StepUpload(const PendingSnapshot& snapshot);

  ObjectStoreOptions store;  // Its deadline is taken from the RepositoryOptions.
  bool threads = true;       // If not, whoever waits for background work does it.
  std::chrono::seconds hold_lease = std::chrono::hours(1);
  bool always_remote = false;  // Even for a restore that is small, or could link its files.
  // Each of these may be empty.
  std::function<std::chrono::system_clock::time_point()> now;
  std::function<ContentHash()> new_token;
  std::function<std::shared_ptr<RemoteFiles>(std::shared_ptr<RemoteFiles>)> wrap_remote;
};

}  // namespace weir
