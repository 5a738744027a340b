#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/seams.h"
#include "support/files.h"
#include "weir/backend.h"

namespace weir::test {

// Cuts kept the way a host with its own storage would keep them: descriptions, and files by id.
struct SavedSnapshot {
  static SavedSnapshot Of(const std::vector<PendingCut>& cuts);

  RestoreSource source() const;
  std::uint64_t bytes() const;

  std::vector<std::string> descriptions;
  std::shared_ptr<TempDir> files = std::make_shared<TempDir>();
};

// The instances of one operator, driven by one thread. A failure throws, as Must() does.
class TestJob {
 public:
  // The directory, instance and parallelism of `options` are filled in.
  explicit TestJob(std::uint32_t parallelism = 1, BackendOptions options = {}, Seams seams = {});

  std::uint32_t parallelism() const { return static_cast<std::uint32_t>(backends_.size()); }
  Backend& operator[](std::uint32_t instance) { return *backends_.at(instance); }

  // By XXH3.
  std::uint32_t InstanceOf(std::string_view key) const;
  // Makes the key and namespace current on the instance that owns the key, and returns its number.
  std::uint32_t Enter(std::string_view key, std::string_view name_space = {});

  std::vector<PendingCut> Freeze();
  SavedSnapshot Snapshot() { return SavedSnapshot::Of(Freeze()); }

  // Drops the instances, as a crash would, and starts new ones. All handles become invalid.
  void Restore(const SavedSnapshot& snapshot, std::uint32_t parallelism);

  // The sum over all instances.
  std::uint64_t Total(std::uint64_t Metrics::* counter) const;

 private:
  void Start(std::uint32_t parallelism, const RestoreSource* source);

  TempDir directory_;
  BackendOptions options_;
  Seams seams_;
  std::vector<std::unique_ptr<Backend>> backends_;
};

}  // namespace weir::test
