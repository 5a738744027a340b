// Many backends on one budget.

#include <deque>
#include <filesystem>

#include "bench/harness.h"
#include "bench/workload.h"
#include "weir/raw_state.h"
#include "weir/repository.h"

namespace weir::bench {
namespace {

struct Member {
  std::uint64_t Increment(std::uint64_t key) const {
    WEIR_BENCH_CHECK(backend->SetKey(BytesOf(key)));
    const std::optional<std::string_view> stored = Check(state.Get());
    Record record = stored ? Record::From(*stored) : Record::For(key);
    ++record.count();
    WEIR_BENCH_CHECK(state.Put(record.bytes()));
    return record.count();
  }

  std::unique_ptr<Backend> backend;
  RawValueState state;
};

class Crowd {
 public:
  explicit Crowd(std::size_t memory) : budget_(memory) {}

  Member& Open(BackendOptions options, const RestoreSource* source = nullptr) {
    options.directory = directory_.path();
    options.memory = budget_;
    auto backend = Check(source ? Backend::Restore(options, *source) : Backend::Open(options));
    const RawValueState state = Check(RawValueState::Declare(*backend, {.name = "v"}));
    return members_.emplace_back(Member{std::move(backend), state});
  }
  Member& Open() { return Open({.operator_id = std::to_string(members_.size())}); }

  const std::deque<Member>& members() const { return members_; }

 private:
  MemoryBudget budget_;
  Scratch directory_;
  std::deque<Member> members_;
};

// The idle ones have filled the budget, and go on taking snapshots along with the busy one, whose
// state is a third of it.
void BesideIdleOnes(benchmark::State& state, std::size_t idle, bool busy_first) {
  const std::size_t memory = Scaled(256 * kMiB);
  const std::size_t keys = memory / kBytesPerRecord;
  const std::vector<std::uint32_t> events = KeyStream(keys / 3, kUniform).Take(5 * keys);
  const auto run = [&](std::size_t others) {
    Crowd crowd(memory);
    const Member* busy = busy_first ? &crowd.Open() : nullptr;
    for (std::size_t i = 0; i < others; ++i) {
      const Member& other = crowd.Open();
      for (std::uint64_t key = 0; key < keys / others; ++key) other.Increment(key);
      Check(other.backend->Flush());
    }
    if (busy == nullptr) busy = &crowd.Open();

    const Stopwatch watch;
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < events.size(); ++i) {
      sum += busy->Increment(events[i]);
      if ((i + 1) % keys != 0) continue;
      for (const Member& member : crowd.members()) Check(member.backend->Snapshot());
    }
    Check(busy->backend->Flush());
    return Outcome{watch.seconds(), sum};
  };
  Compare(state, events.size(),
          {{"alone", [&] { return run(0); }}, {"crowded", [&] { return run(idle); }}});
}

// Both get the same number of events. One's state is a tenth of the budget, the other's twice it.
void UnequalNeeds(benchmark::State& state) {
  const std::size_t memory = Scaled(128 * kMiB);
  const std::size_t keys = memory / kBytesPerRecord;
  Crowd crowd(memory);
  const Member& small = crowd.Open();
  const Member& large = crowd.Open();
  KeyStream small_keys(keys / 10, kUniform);
  KeyStream large_keys(2 * keys, kUniform);
  for (std::size_t i = 0; i < 5 * keys; ++i) {
    small.Increment(small_keys.Next());
    large.Increment(large_keys.Next());
  }
  for (const auto& [name, member] : {std::pair("small", &small), std::pair("large", &large)}) {
    const Metrics metrics = member->backend->metrics();
    state.counters[name + std::string("_mib")] = static_cast<double>(metrics.memory_bytes) / kMiB;
    state.counters[name + std::string("_misses")] = static_cast<double>(metrics.disk_reads);
  }
}

// From loading the snapshot until each instance has answered a read.
void RestoreHundreds(benchmark::State& state) {
  constexpr std::uint32_t kInstances = 500;
  const std::size_t keys = Scaled(1'000'000);
  const Scratch root;
  BackendOptions options = {.parallelism = kInstances, .key_groups = kMaxKeyGroups};
  const auto owner_of = [&](const Crowd& crowd, std::uint64_t key) -> const Member& {
    const KeyGroup group = Xxh3KeyGroup(BytesOf(key), options.key_groups);
    return crowd.members()[InstanceOfGroup(group, options.parallelism, options.key_groups)];
  };
  {
    Crowd crowd(128 * kMiB);
    for (options.instance = 0; options.instance < kInstances; ++options.instance)
      crowd.Open(options);
    for (std::uint64_t key = 0; key < keys; ++key) owner_of(crowd, key).Increment(key);
    const PendingSnapshot snapshot = Check(Check(Repository::Open(root.path())).Begin({"default"}));
    for (const Member& member : crowd.members()) snapshot.Add(Check(member.backend->Snapshot()));
    const std::filesystem::directory_iterator threads("/proc/self/task");
    state.counters["threads"] = static_cast<double>(std::distance(threads, {}) - 1);
    Check(snapshot.Publish());
  }

  Crowd crowd(128 * kMiB);
  const Stopwatch watch(Stopwatch::Of::kWall);
  const RestoreSource source = Check(Check(Snapshot::Load(root.path())).Source("default"));
  ++options.parallelism;
  for (options.instance = 0; options.instance <= kInstances; ++options.instance) {
    crowd.Open(options, &source);
  }
  for (std::uint64_t key = 0; key < std::min<std::size_t>(keys, 20 * kInstances); ++key) {
    if (owner_of(crowd, key).Increment(key) != 2) Check({StatusCode::kCorruption, "a key is lost"});
  }
  state.counters["restore_s"] = watch.seconds();
}

const bool kRegistered = [] {
  for (const std::size_t idle : {23, 200}) {
    for (const bool busy_first : {true, false}) {
      Register("crowd/idle:" + std::to_string(idle) + (busy_first ? "/first" : "/last"),
               [=](benchmark::State& state) { BesideIdleOnes(state, idle, busy_first); });
    }
  }
  return Register("crowd/unequal", UnequalNeeds) && Register("crowd/restore", RestoreHundreds);
}();

}  // namespace
}  // namespace weir::bench
