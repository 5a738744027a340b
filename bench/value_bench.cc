// Read-modify-write of 64-byte values.

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "backend/seams.h"
#include "bench/harness.h"
#include "bench/plain_rocksdb.h"
#include "bench/workload.h"
#include "weir/raw_state.h"

namespace weir::bench {
namespace {

constexpr std::size_t kBatch = 32;
constexpr std::size_t kRecordAndKeyBytes = sizeof(Record) + sizeof(std::uint64_t);

class WeirCounter {
 public:
  explicit WeirCounter(std::size_t memory) : backend_(memory) {}

  void Load(std::uint64_t key) {
    backend_.SetKey(key);
    WEIR_BENCH_CHECK(state_.Put(Record::For(key).bytes()));
  }
  std::uint64_t Increment(std::uint64_t key) {
    backend_.SetKey(key);
    const std::optional<std::string_view> stored = Check(state_.Get());
    Record record = stored ? Record::From(*stored) : Record::For(key);
    ++record.count();
    WEIR_BENCH_CHECK(state_.Put(record.bytes()));
    return record.count();
  }
  void Snapshot() { Check(backend_->Snapshot()); }
  void Settle() { Check(backend_->Flush()); }
  void Restore() {
    backend_.RestoreInACrowd();
    state_ = Declare();
  }

  const WeirUnderTest& backend() const { return backend_; }
  const RawValueState& state() const { return state_; }

 private:
  RawValueState Declare() const { return Check(RawValueState::Declare(*backend_, {.name = "v"})); }

  WeirUnderTest backend_;
  RawValueState state_ = Declare();
};

// Announces each batch of keys before it works on them.
class BatchingWeirCounter : public WeirCounter {
 public:
  using WeirCounter::WeirCounter;

  void Announce(std::span<const std::uint32_t> keys) const {
    std::array<std::uint64_t, kBatch> encoded;
    std::array<std::string_view, kBatch> views;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      views[i] = BytesOf(encoded[i] = __builtin_bswap64(keys[i]));
    }
    state().Prefetch({views.data(), keys.size()});
  }
};

class RocksDbCounter {
 public:
  explicit RocksDbCounter(std::size_t memory) : memory_(memory) {}

  void Load(std::uint64_t key) { db_->Put(0, PlainRocksDb::KeyOf(key), Record::For(key).bytes()); }
  std::uint64_t Increment(std::uint64_t key) {
    const std::string stored_key = PlainRocksDb::KeyOf(key);
    const std::optional<std::string_view> stored = db_->Get(0, stored_key);
    Record record = stored ? Record::From(*stored) : Record::For(key);
    ++record.count();
    db_->Put(0, stored_key, record.bytes());
    return record.count();
  }
  void Snapshot() { db_->Flush(/*wait=*/false); }
  void Settle() { db_->Settle(); }
  void Restore() { db_ = std::make_unique<PlainRocksDb>(*db_, memory_, 1); }

 private:
  std::size_t memory_;
  std::unique_ptr<PlainRocksDb> db_ = std::make_unique<PlainRocksDb>(memory_, 1);
};

class HashMapCounter {
 public:
  explicit HashMapCounter(std::size_t /*memory*/) {}

  void Load(std::uint64_t key) { records_[key] = Record::For(key); }
  std::uint64_t Increment(std::uint64_t key) {
    const auto [entry, is_new] = records_.try_emplace(key);
    if (is_new) entry->second = Record::For(key);
    return ++entry->second.count();
  }
  void Snapshot() {}
  void Settle() {}
  void Restore() {}

 private:
  absl::flat_hash_map<std::uint64_t, Record> records_;
};

struct Job {
  std::size_t memory;
  std::size_t preloaded_keys = 0;
  std::size_t snapshot_every;
  std::vector<std::uint32_t> keys;
  bool restores = false;  // After the preload.
};

template <typename Counter>
Outcome Run(const Job& job, Stopwatch::Of clock = Stopwatch::Of::kProcess) {
  Counter counter(job.memory);
  for (std::size_t key = 0; key < job.preloaded_keys; ++key) counter.Load(key);
  counter.Settle();
  if (job.restores) counter.Restore();

  const Stopwatch stopwatch(clock);
  std::uint64_t checksum = 0;
  std::size_t until_snapshot = job.snapshot_every;
  for (std::size_t event = 0; event < job.keys.size(); ++event) {
    if constexpr (requires { &Counter::Announce; }) {
      if (event % kBatch == 0) {
        counter.Announce({&job.keys[event], std::min(kBatch, job.keys.size() - event)});
      }
    }
    checksum += counter.Increment(job.keys[event]);
    if (--until_snapshot == 0) {
      counter.Snapshot();
      until_snapshot = job.snapshot_every;
    }
  }
  counter.Settle();
  return {stopwatch.seconds(), checksum};
}

Job ResidentJob() {
  return {.memory = Scaled(512 * kMiB),
          .snapshot_every = Scaled(2'000'000),
          .keys = KeyStream(Scaled(1'000'000), kSkewed).Take(Scaled(8'000'000))};
}

void Resident(benchmark::State& state) {
  const Job job = ResidentJob();
  Compare(state, job.keys.size(),
          {{"weir", [&] { return Run<WeirCounter>(job); }},
           {"rocksdb", [&] { return Run<RocksDbCounter>(job); }},
           {"weir_batched", [&] { return Run<BatchingWeirCounter>(job); }},
           {"hash_map", [&] { return Run<HashMapCounter>(job); }}});
}

void CallingThread(benchmark::State& state) {
  const Job job = ResidentJob();
  Compare(
      state, job.keys.size(),
      {{"hash_map", [&] { return Run<HashMapCounter>(job, Stopwatch::Of::kThread); }},
       {"weir", [&] { return Run<WeirCounter>(job, Stopwatch::Of::kThread); }},
       {"weir_batched", [&] { return Run<BatchingWeirCounter>(job, Stopwatch::Of::kThread); }}});
}

// It is long enough for all of the state to be merged in its turn, and not just by chance.
Job SpilledJob(double exponent) {
  const std::size_t memory = Scaled(32 * kMiB);
  const std::size_t keys = 10 * memory / kRecordAndKeyBytes;
  return {memory, keys, Scaled(1'000'000), KeyStream(keys, exponent).Take(Scaled(8'000'000))};
}

Job Restored(Job job) {
  job.preloaded_keys = std::max<std::size_t>(job.preloaded_keys, std::ranges::max(job.keys) + 1);
  job.restores = true;
  return job;
}

void AgainstRocksDb(benchmark::State& state, const Job& job) {
  Compare(state, job.keys.size(),
          {{"weir", [&] { return Run<WeirCounter>(job); }},
           {"rocksdb", [&] { return Run<RocksDbCounter>(job); }},
           {"weir_batched", [&] { return Run<BatchingWeirCounter>(job); }}});
}

void PeakMemoryWithLargeState(benchmark::State& state) {
  const std::size_t memory = Scaled(128 * kMiB);
  const std::size_t keys = 10 * memory / kRecordAndKeyBytes;
  ResetPeakMemory();
  WeirCounter counter(memory);
  for (std::size_t key = 0; key < keys; ++key) counter.Load(key);
  KeyStream stream(keys, kSkewed);
  for (std::size_t event = 0; event < Scaled(2'000'000); ++event) counter.Increment(stream.Next());
  counter.Settle();
  state.counters["budget_mib"] = static_cast<double>(memory) / kMiB;
  state.counters["peak_rss_mib"] = static_cast<double>(PeakMemory()) / kMiB;
}

// Takes turns in short rounds, so that a small difference is not lost in the machine's drift.
void Alternate(benchmark::State& state, const std::array<std::string, 2>& names,
               const std::vector<std::uint32_t>& keys, auto first, auto second) {
  constexpr std::size_t kRound = 20'000;
  std::vector<double> ratios;
  std::array<double, 2> total = {};
  const auto time = [&](std::size_t begin, auto& operation) {
    const Stopwatch stopwatch(Stopwatch::Of::kThread);
    for (const std::uint32_t key : std::span(keys).subspan(begin, kRound)) operation(key);
    return stopwatch.seconds();
  };
  for (std::size_t begin = 0; begin + 2 * kRound <= keys.size(); begin += 2 * kRound) {
    const std::array<double, 2> round = {time(begin, first), time(begin + kRound, second)};
    ratios.push_back(round[1] / round[0]);
    for (const int i : {0, 1}) total[i] += round[i];
  }
  if (ratios.empty()) return;
  std::ranges::sort(ratios);
  for (const int i : {0, 1}) {
    state.counters[names[i] + "_ns"] = 1e9 * total[i] / static_cast<double>(ratios.size() * kRound);
  }
  state.counters[names[1] + "_ratio"] = ratios[ratios.size() / 2];
}

void SkippedWrite(benchmark::State& state) {
  const Job job = ResidentJob();
  WeirCounter counter(job.memory);
  const Record record = Record::For(0);
  for (std::size_t key = 0; key < Scaled(1'000'000); ++key) {
    counter.backend().SetKey(key);
    Check(counter.state().Put(record.bytes()));
  }
  counter.Settle();
  const RawWriteFilter filter = {.skip_equal_bytes = true};
  Alternate(
      state, {"read", "skipped_write"}, job.keys,
      [&](std::uint64_t key) {
        counter.backend().SetKey(key);
        benchmark::DoNotOptimize(Record::From(*Check(counter.state().Get())));
      },
      [&](std::uint64_t key) {
        counter.backend().SetKey(key);
        if (Check(counter.state().Put(record.bytes(), filter)) != WriteOutcome::kUnchanged) {
          Check({StatusCode::kCorruption, "an equal value was written"});
        }
      });
}

void Sketch(benchmark::State& state) {
  const Job job = ResidentJob();
  WeirCounter counter(job.memory);
  for (const std::uint32_t key : job.keys) counter.Increment(key);
  const auto increment = [&](bool with_sketch) {
    return [&, with_sketch](std::uint64_t key) {
      Seams::TrackLoad(*counter.backend(), with_sketch);
      counter.Increment(key);
    };
  };
  Alternate(state, {"without_sketch", "with_sketch"}, job.keys, increment(false), increment(true));
}

// How often a stretch of time is broken by a pause of over 20 microseconds.
class PauseRate {
 public:
  void Add(float microseconds) {
    microseconds_ += microseconds;
    pauses_ += microseconds > 20 ? 1 : 0;
  }
  double per_second() const { return pauses_ > 0 ? 1e6 * pauses_ / microseconds_ : 0; }

 private:
  double microseconds_ = 0;
  int pauses_ = 0;
};

// The time that single events take, when they come at half the rate that the store can keep up.
// Pauses in the wait between events are the machine's, and show how much of the tail is too.
template <typename Counter>
double MeasureTail(benchmark::State& state, const std::string& name, const Job& job) {
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<float, std::micro>;
  const double peak = Run<Counter>(job, Stopwatch::Of::kWall).seconds;
  const auto gap = std::chrono::duration<double>(2 * peak / static_cast<double>(job.keys.size()));

  Counter counter(job.memory);
  std::vector<float> times(job.keys.size());
  PauseRate waiting;
  const Clock::time_point start = Clock::now();
  for (std::size_t event = 0; event < job.keys.size(); ++event) {
    Clock::time_point before = Clock::now();
    while (before - start < gap * event) {
      const Clock::time_point last = std::exchange(before, Clock::now());
      waiting.Add(Microseconds(before - last).count());
    }
    if ((event + 1) % job.snapshot_every == 0) counter.Snapshot();
    counter.Increment(job.keys[event]);
    times[event] = Microseconds(Clock::now() - before).count();
  }
  PauseRate working;
  for (const float time : times) working.Add(time);
  state.counters[name + "_pauses_per_s"] = working.per_second();
  state.counters[name + "_waiting_pauses_per_s"] = waiting.per_second();

  const auto tail = times.end() - static_cast<std::ptrdiff_t>(times.size() / 10'000 + 1);
  std::ranges::nth_element(times, tail);
  return state.counters[name + "_us"] = *tail;
}

void TailLatency(benchmark::State& state) {
  const Job job = {.memory = Scaled(512 * kMiB),
                   .snapshot_every = Scaled(500'000),
                   .keys = KeyStream(Scaled(1'000'000), kSkewed).Take(Scaled(2'000'000))};
  const double weir = MeasureTail<WeirCounter>(state, "weir", job);
  const double rocksdb = MeasureTail<RocksDbCounter>(state, "rocksdb", job);
  state.counters["rocksdb_ratio"] = rocksdb / weir;
}

[[maybe_unused]] const bool kRegistered =
    Register("value/resident", Resident) && Register("value/calling_thread", CallingThread) &&
    Register("value/skipped_write", SkippedWrite) && Register("value/sketch", Sketch) &&
    Register("value/spilled_skewed",
             [](auto& state) { AgainstRocksDb(state, SpilledJob(kSkewed)); }) &&
    Register("value/spilled_uniform",
             [](auto& state) { AgainstRocksDb(state, SpilledJob(kUniform)); }) &&
    Register("value/restored",
             [](auto& state) { AgainstRocksDb(state, Restored(ResidentJob())); }) &&
    Register("value/restored_spilled",
             [](auto& state) { AgainstRocksDb(state, Restored(SpilledJob(kSkewed))); }) &&
    Register("value/peak_memory", PeakMemoryWithLargeState) &&
    Register("value/tail_latency", TailLatency);

}  // namespace
}  // namespace weir::bench
