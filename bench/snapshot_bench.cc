// Pause, rescale and upload, on 1 GB of state in a local repository.

#include <algorithm>

#include "bench/harness.h"
#include "bench/plain_rocksdb.h"
#include "bench/workload.h"
#include "weir/raw_state.h"
#include "weir/repository.h"
#include "weir/state.h"

namespace weir::bench {
namespace {

constexpr std::size_t kValueBytes = 3 * sizeof(Record);
constexpr std::uint32_t kKeyGroups = 128;

std::size_t Keys() { return Scaled(5'000'000); }
std::size_t Memory() { return Scaled(1024 * kMiB); }

std::string ValueOf(std::uint64_t key, std::uint64_t version) {
  std::string value;
  while (value.size() < kValueBytes)
    value += Record::For(Scramble(key + value.size()) + version).bytes();
  return value;
}

// The instances of one operator and their repository, driven by one thread.
class Cluster {
 public:
  explicit Cluster(std::uint32_t parallelism) : repository_(Check(Repository::Open(root_.path()))) {
    Start(parallelism, nullptr);
    for (std::uint64_t key = 0; key < Keys(); ++key) Put(key, 0);
    Settle();
  }

  Backend& backend(std::size_t instance) { return *backends_[instance]; }

  const RawValueState& StateOf(std::uint64_t key) {
    const std::string bytes = Encoded(key);
    const std::uint32_t instance = InstanceOfGroup(
        Xxh3KeyGroup(bytes, kKeyGroups), static_cast<std::uint32_t>(backends_.size()), kKeyGroups);
    Check(backends_[instance]->SetKey(bytes));
    return states_[instance];
  }

  void Put(std::uint64_t key, std::uint64_t version) {
    Check(StateOf(key).Put(ValueOf(key, version)));
  }

  void Change(std::size_t keys) {
    ++version_;
    for (std::uint64_t i = 0; i < keys; ++i)
      Put(1 + (version_ * keys + i) * 7919 % (Keys() - 1), version_);
  }

  void Settle() {
    for (const auto& backend : backends_) Check(backend->Flush());
  }

  std::vector<PendingCut> Freeze() {
    std::vector<PendingCut> cuts;
    cuts.reserve(backends_.size());
    for (const auto& backend : backends_) cuts.push_back(Check(backend->Snapshot()));
    return cuts;
  }

  SnapshotInfo TakeSnapshot() {
    const PendingSnapshot snapshot = Check(repository_.Begin({"default"}));
    for (PendingCut& cut : Freeze()) snapshot.Add(std::move(cut));
    return Check(snapshot.Publish());
  }

  void Stop() {
    states_.clear();
    backends_.clear();
  }

  // Returns once every instance has read and checked all its files, and a first read is served.
  void Rescale(std::uint32_t parallelism) {
    const Snapshot snapshot = Check(Snapshot::Load(root_.path()));
    repository_ = Check(Repository::Open(root_.path()));
    Check(repository_.Claim(snapshot));
    const RestoreSource source = Check(snapshot.Source("default"));
    Start(parallelism, &source);
    if (Check(StateOf(0).Get()) != ValueOf(0, 0)) Check({StatusCode::kCorruption, "a wrong read"});
  }

 private:
  void Start(std::uint32_t parallelism, const RestoreSource* source) {
    BackendOptions options{
        .directory = work_.path(), .parallelism = parallelism, .memory = MemoryBudget(Memory())};
    for (; options.instance < parallelism; ++options.instance) {
      backends_.push_back(
          Check(source != nullptr ? Backend::Restore(options, *source) : Backend::Open(options)));
      states_.push_back(Check(RawValueState::Declare(*backends_.back(), {.name = "v"})));
    }
  }

  Scratch root_;
  Scratch work_;
  Repository repository_;
  std::vector<std::unique_ptr<Backend>> backends_;
  std::vector<RawValueState> states_;
  std::uint64_t version_ = 0;
};

double UploadedPercent(const SnapshotInfo& snapshot) {
  return 100.0 * static_cast<double>(snapshot.uploaded_bytes) / static_cast<double>(snapshot.bytes);
}

void Pause(benchmark::State& state) {
  Cluster cluster(1);
  cluster.backend(0).PauseCompaction(true);
  for (const auto& [name, dirty] :
       {std::pair("10k", 10'000), {"100k", 100'000}, {"1m", 1'000'000}}) {
    std::array<std::pair<double, double>, 3> runs;
    for (auto& [pause, flush] : runs) {
      cluster.Change(Scaled(dirty));
      const Stopwatch stopwatch(Stopwatch::Of::kWall);
      const PendingCut cut = Check(cluster.backend(0).Snapshot());
      pause = stopwatch.seconds();
      Check(cut.Wait());
      flush = stopwatch.seconds();
    }
    std::ranges::sort(runs);
    state.counters[std::string("pause_us_") + name] = 1e6 * runs[1].first;
    state.counters[std::string("flush_ms_") + name] = 1e3 * runs[1].second;
  }
}

// What a store without key-group references has to do.
double CopyKeyByKey(const std::vector<PendingCut>& cuts, std::uint32_t parallelism) {
  const Stopwatch stopwatch(Stopwatch::Of::kWall);
  std::vector<std::unique_ptr<PlainRocksDb>> targets(parallelism);
  for (auto& target : targets) target = std::make_unique<PlainRocksDb>(Memory() / parallelism, 1);
  std::string key;
  for (const PendingCut& cut : cuts) {
    EntryCursor entries = Check(cut.Wait()).Entries();
    while (const StateEntry* entry = Check(entries.Next())) {
      key.assign(1, static_cast<char>(entry->group)).append(entry->key);
      targets[InstanceOfGroup(entry->group, parallelism, kKeyGroups)]->PutLater(0, key,
                                                                                entry->value);
    }
  }
  for (const auto& target : targets) target->Flush(/*wait=*/false);
  return stopwatch.seconds();
}

void Rescale(benchmark::State& state) {
  Cluster cluster(2);
  state.counters["snapshot_mb"] = static_cast<double>(cluster.TakeSnapshot().bytes) / 1e6;
  for (const auto& [name, parallelism] :
       {std::pair<std::string, std::uint32_t>("2_to_3", 3), {"3_to_1", 1}}) {
    const double copy = CopyKeyByKey(cluster.Freeze(), parallelism);
    cluster.Stop();
    const Stopwatch stopwatch(Stopwatch::Of::kWall);
    cluster.Rescale(parallelism);
    const double restore = stopwatch.seconds();
    state.counters[name + "_ms"] = 1e3 * restore;
    state.counters[name + "_copy_ratio"] = copy / restore;
    cluster.Change(Keys() / 100);
    state.counters[name + "_next_upload_percent"] = UploadedPercent(cluster.TakeSnapshot());
    cluster.Settle();
    cluster.TakeSnapshot();
  }
}

void Upload(benchmark::State& state) {
  constexpr int kRounds = 100;
  Cluster cluster(1);
  cluster.TakeSnapshot();
  cluster.Change(Keys() / 100);
  state.counters["idle_percent"] = UploadedPercent(cluster.TakeSnapshot());
  double sum = 0;
  double most = 0;
  for (int round = 0; round < kRounds; ++round) {
    cluster.Change(Keys() / 100);
    const double percent = UploadedPercent(cluster.TakeSnapshot());
    sum += percent;
    most = std::max(most, percent);
  }
  state.counters["steady_mean_percent"] = sum / kRounds;
  state.counters["steady_max_percent"] = most;
}

[[maybe_unused]] const bool kRegistered = Register("snapshot/pause", Pause) &&
                                          Register("snapshot/rescale", Rescale) &&
                                          Register("snapshot/upload", Upload);

}  // namespace
}  // namespace weir::bench
