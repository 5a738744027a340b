#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/helpers.h"
#include "snapshot/repository/seams.h"
#include "support/files.h"
#include "weir/repository.h"

namespace weir::test {

using Contents = std::map<std::string, std::string>;
using Ids = std::vector<SnapshotId>;

// The instances of one operator with one value state, and what that state should hold.
class Operator {
 public:
  explicit Operator(std::uint32_t parallelism = 1, const Snapshot* from = nullptr,
                    BackendOptions options = {})
      : operator_id_(options.operator_id) {
    if (options.directory.empty()) options.directory = directory_.path();
    options.parallelism = parallelism;
    const RestoreSource source = from ? Must(from->Source(operator_id_)) : RestoreSource();
    for (options.instance = 0; options.instance < parallelism; ++options.instance) {
      backends.push_back(Must(from ? Backend::Restore(options, source) : Backend::Open(options)));
      backends.back()->PauseCompaction(true);
      values.push_back(Must(RawValueState::Declare(*backends.back(), {.name = "value"})));
    }
  }

  std::uint32_t Enter(const std::string& key) {
    const auto parallelism = static_cast<std::uint32_t>(backends.size());
    const std::uint32_t instance = InstanceOfGroup(Xxh3KeyGroup(key, 128), parallelism, 128);
    Must(backends[instance]->SetKey(key));
    return instance;
  }
  void Put(const std::string& key, const std::string& value) {
    Must(values[Enter(key)].Put(value));
    written[key] = value;
  }
  void Erase(const std::string& key) {
    Must(values[Enter(key)].Clear());
    written.erase(key);
  }
  std::optional<std::string> Get(const std::string& key) {
    return Owned(Must(values[Enter(key)].Get()));
  }
  void Fill(int keys, std::size_t bytes = 100, int seed = 0) {
    for (int i = 0; i < keys; ++i) Put(std::to_string(i), Noise(bytes, seed * keys + i));
  }
  void Compact() {
    for (const auto& backend : backends) {
      backend->PauseCompaction(false);
      Must(backend->Compact());
      backend->PauseCompaction(true);
    }
  }

  Contents Scan() {
    Contents contents;
    for (const auto& backend : backends) {
      EntryCursor entries = Must(Must(backend->Snapshot()).Wait()).Entries("", "value");
      while (const StateEntry* entry = Must(entries.Next())) {
        EXPECT_TRUE(backend->groups().Contains(entry->group));
        EXPECT_TRUE(contents.emplace(entry->key, entry->value).second);
      }
    }
    return contents;
  }

  void AddTo(const PendingSnapshot& snapshot) {
    for (const auto& backend : backends) snapshot.Add(Must(backend->Snapshot()));
  }
  // Uploaded, but not published.
  PendingSnapshot Upload(const Repository& repository) {
    PendingSnapshot snapshot = Must(repository.Begin({operator_id_}));
    AddTo(snapshot);
    Must(snapshot.Wait());
    return snapshot;
  }
  SnapshotInfo Save(const Repository& repository) { return Must(Upload(repository).Publish()); }

 private:
  TempDir directory_;
  std::string operator_id_;

 public:
  std::vector<std::unique_ptr<Backend>> backends;
  std::vector<RawValueState> values;
  Contents written;
};

// A root, and how to reach it.
struct Place {
  Repository Open(const RepositoryOptions& options = {}) const {
    return Must(seams.Open(uri, options));
  }
  Snapshot Load(SnapshotId id = 0) const {
    return Must(seams.Load(id == 0 ? uri : uri + "/snapshots/" + std::to_string(id)));
  }
  Repository Claiming(const Snapshot& snapshot, const RepositoryOptions& options = {}) const {
    Repository repository = Open(options);
    Must(repository.Claim(snapshot));
    return repository;
  }
  Contents Restored(SnapshotId id = 0, std::uint32_t parallelism = 1) const {
    const Snapshot snapshot = Load(id);
    return Operator(parallelism, &snapshot).Scan();
  }
  Ids Listed() const {
    Ids ids;
    for (const SnapshotInfo& info : Must(Open().List())) ids.push_back(info.id);
    return ids;
  }
  std::unique_ptr<ObjectStore> Store() const { return Must(OpenObjectStore(uri, seams.store)); }
  std::vector<std::string> Names(std::string_view prefix = "") const {
    std::vector<std::string> names;
    for (const ObjectInfo& object : Must(Store()->List(prefix))) names.push_back(object.name);
    return names;
  }

  std::string uri;
  RepositorySeams seams;
};

inline void FlipByte(const std::string& path) {
  std::string bytes = ReadFile(path);
  bytes[bytes.size() / 2] ^= 1;
  WriteFile(path, bytes);
}

}  // namespace weir::test
