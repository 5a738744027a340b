#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "core/helpers.h"
#include "support/files.h"

namespace weir::test {

// One snapshot in a host's own storage.
class KeptSnapshot final : public RemoteFiles {
 public:
  using Hook = std::function<Status(std::string_view id, std::uint64_t offset, std::span<char> out,
                                    const std::stop_token& cancel)>;

  Status Read(std::string_view id, std::uint64_t offset, std::span<char> out,
              const std::stop_token& cancel) override {
    ++reads;
    if (deleted) return {StatusCode::kNotFound, "the snapshot was deleted"};
    files.at(std::string(id)).copy(out.data(), out.size(), offset);
    bytes_read += out.size();
    return after_read ? after_read(id, offset, out, cancel) : Status();
  }
  std::string PlaceOf(std::string_view id) const override { return "kept/" + std::string(id); }

  std::uint64_t bytes() const {
    std::uint64_t sum = 0;
    for (const auto& [id, content] : files) sum += content.size();
    return sum;
  }

  std::vector<std::string> descriptions;
  std::map<std::string, std::string> files;
  std::vector<StoredCut> cuts;
  std::uint64_t uploaded = 0;

  Hook after_read;
  std::atomic<bool> deleted = false;
  std::atomic<std::uint64_t> reads = 0;
  std::atomic<std::uint64_t> bytes_read = 0;
};
using Kept = std::shared_ptr<KeptSnapshot>;

inline RestoreSource SourceOf(const Kept& snapshot) {
  return {.descriptions = snapshot->descriptions,
          .remote = [snapshot](const RestoreNeeds&) { return snapshot; }};
}

// One instance with a value for each number, and what those should be.
class Host {
 public:
  explicit Host(BackendOptions options = {}, Seams seams = {}, const Kept& from = nullptr) {
    options.directory = directory.path();
    if (!options.memory) options.memory = MemoryBudget(2 * kMiB);
    if (!seams.max_file_bytes && !options.local_disk) seams.max_file_bytes = 256 << 10;
    const RestoreSource source = from ? SourceOf(from) : RestoreSource();
    backend = Must(seams.Open(options, from ? &source : nullptr));
    values_ = Must(RawValueState::Declare(*backend, {.name = "value"}));
  }

  // Every tenth goes to a value file.
  static std::string ValueOf(int key, int version) {
    return Noise(key % 10 == 0 ? 1500 : 100, key * 1000 + version);
  }
  Status Put(int key, int version = 0) const {
    WEIR_RETURN_IF_ERROR(backend->SetKey(std::to_string(key)));
    return values_->Put(ValueOf(key, version));
  }
  void Fill(int from, int to, int version = 0) const {
    for (int key = from; key < to; ++key) Must(Put(key, version));
  }
  // A wrong answer fails the test.
  Status Check(int key, int version = 0) const {
    WEIR_RETURN_IF_ERROR(backend->SetKey(std::to_string(key)));
    WEIR_ASSIGN_OR_RETURN(const auto value, values_->Get());
    EXPECT_TRUE(value == ValueOf(key, version)) << "key " << key;
    return {};
  }
  Status CheckAll(int from, int to, int version = 0) const {
    for (int key = from; key < to; ++key) WEIR_RETURN_IF_ERROR(Check(key, version));
    return {};
  }

  // Stored, but not confirmed.
  Kept Store(const Kept& base = nullptr) const { return Store(Must(backend->Snapshot()), base); }
  static Kept Store(const PendingCut& pending, const Kept& base = nullptr) {
    const Cut cut = Must(pending.Wait({}, CutFiles::kAnywhere));
    auto snapshot = std::make_shared<KeptSnapshot>();
    snapshot->descriptions = {cut.description()};
    for (const CutFile& file : cut.files()) {
      const bool reused = base && base->files.contains(file.id);
      snapshot->files[file.id] =
          reused ? base->files.at(file.id) : ReadFile(*Must(cut.Fetch(file)));
      snapshot->uploaded += reused ? 0 : file.size;
    }
    snapshot->cuts = {Must(cut.StoreAt(snapshot))};
    return snapshot;
  }
  // The one before is deleted, as a job's would be.
  void Save(Kept& last) const {
    const Kept next = Store(last);
    if (last) last->deleted = true;
    next->cuts[0].Confirm();
    last = next;
  }

  void FetchAll() const {
    while (Seams::StepFetch(*backend)) continue;
  }

  TempDir directory;
  std::unique_ptr<Backend> backend;

 private:
  std::optional<RawValueState> values_;
};

inline Kept SnapshotOf(int keys) {
  const Host host;
  host.Fill(0, keys);
  return host.Store();
}

// The test's own time limit ends a wait in vain.
inline void AwaitThat(const std::function<bool()>& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace weir::test
