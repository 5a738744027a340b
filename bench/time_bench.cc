// Timers and windows. Event n happens at time n.

#include <utility>

#include "bench/harness.h"
#include "bench/plain_rocksdb.h"
#include "bench/workload.h"
#include "tools/baseline/cached_timers.h"
#include "tools/baseline/window_counter.h"
#include "weir/timers.h"
#include "weir/windows.h"

namespace weir::bench {
namespace {

constexpr std::int64_t kWatermarkEvery = 1'000;
constexpr std::int64_t kEnd = INT64_MAX - 1;

std::size_t Memory() { return Scaled(256 * kMiB); }
std::int64_t Span(std::size_t full) { return static_cast<std::int64_t>(Scaled(full)); }

// A `Job` has Add(key, time), Advance(watermark), Snapshot(), Settle() and a checksum.
template <typename Job>
Outcome Run(const std::vector<std::uint32_t>& keys, auto... arguments) {
  Job job(arguments...);
  const std::int64_t snapshot_every = Span(2'000'000);
  const Stopwatch stopwatch;
  std::int64_t time = 0;
  for (const std::uint32_t key : keys) {
    job.Add(key, ++time);
    if (time % kWatermarkEvery == 0) job.Advance(time);
    if (time % snapshot_every == 0) job.Snapshot();
  }
  job.Advance(kEnd);
  job.Settle();
  return {stopwatch.seconds(), job.checksum};
}

struct WeirJob {
  void Snapshot() const { Check(weir->Snapshot()); }
  void Settle() const { Check(weir->Flush()); }

  WeirUnderTest weir{Memory()};
  std::uint64_t checksum = 0;
};

struct RocksDbJob {
  static constexpr KeyGroupRange kGroups = {0, PlainRocksDb::kKeyGroups};

  explicit RocksDbJob(int states) : db(Memory(), states) {}
  void Snapshot() { db.Flush(/*wait=*/false); }
  void Settle() { db.Settle(); }

  PlainRocksDb db;
  std::uint64_t checksum = 0;
};

std::uint64_t Digest(std::string_view key, std::int64_t time, std::uint64_t count = 1) {
  return Scramble(NumberIn(key) + time) * count;
}

// A timeout of up to `horizon`.
std::int64_t DueTime(std::int64_t now, std::int64_t horizon) {
  return now + 1 + static_cast<std::int64_t>(Scramble(now) % horizon);
}

struct WeirTimeouts : WeirJob {
  explicit WeirTimeouts(std::int64_t longest) : horizon(longest) {}

  void Add(std::uint64_t key, std::int64_t time) {
    weir.SetKey(key);
    WEIR_BENCH_CHECK(timers.Register(DueTime(time, horizon)));
  }
  void Advance(std::int64_t watermark) {
    weir->AdvanceClock(TimeDomain::kEventTime, watermark);
    Check(timers.Fire([&](std::int64_t time) {
      checksum += Digest(weir->key(), time);
      return Status();
    }));
  }

  std::int64_t horizon;
  TimerQueue timers = Check(TimerQueue::Declare(*weir, {.name = "t"}, TimeDomain::kEventTime));
};

struct RocksDbTimeouts : RocksDbJob {
  explicit RocksDbTimeouts(std::int64_t longest) : RocksDbJob(1), horizon(longest) {}

  void Add(std::uint64_t key, std::int64_t time) {
    timers.Register(PlainRocksDb::KeyOf(key), DueTime(time, horizon));
  }
  void Advance(std::int64_t watermark) {
    timers.FireUpTo(watermark, [&](std::string_view scope, std::int64_t time) {
      checksum += Digest(scope.substr(1), time);
    });
  }

  std::int64_t horizon;
  baseline::CachedTimers timers{db, 0, kGroups};
};

void Timeouts(benchmark::State& state) {
  const auto keys = KeyStream(Scaled(1'000'000), kUniform).Take(Scaled(4'000'000));
  Compare(state, keys.size(),
          {{"weir", [&] { return Run<WeirTimeouts>(keys, Span(400'000)); }},
           {"rocksdb", [&] { return Run<RocksDbTimeouts>(keys, Span(400'000)); }}});
}

// Registers all the timers, at random times, before it fires any.
void ManyTimers(benchmark::State& state) {
  for (const std::size_t millions : {5, 15, 50}) {
    const std::int64_t count = Span(millions * 1'000'000);
    ResetPeakMemory();
    WeirTimeouts job(16 * count);
    const Stopwatch stopwatch;
    for (std::int64_t timer = 0; timer < count; ++timer) job.Add(timer, timer);
    job.weir->AdvanceClock(TimeDomain::kEventTime, kEnd);
    if (std::cmp_not_equal(Check(job.timers.Fire([](auto) { return Status(); })), count)) {
      Check({StatusCode::kCorruption, "timers were lost"});
    }
    job.Settle();
    const std::string name = std::to_string(millions) + "m";
    state.counters[name + "_ns"] = 1e9 * stopwatch.seconds() / static_cast<double>(count);
    state.counters[name + "_peak_rss_mib"] = static_cast<double>(PeakMemory()) / kMiB;
  }
  state.counters["50m_ratio"] = state.counters["50m_ns"] / state.counters["5m_ns"];
}

struct WeirWindows : WeirJob {
  explicit WeirWindows(WindowShape shape)
      : windows(Check(AggregatingWindows<Sum<std::uint64_t>>::Declare(
            *weir, {.shape = shape},
            [this](std::string_view key, Window window, std::uint64_t sum) {
              checksum += Digest(key, window.start + 3 * window.end, sum);
              return Status();
            }))) {}

  void Add(std::uint64_t key, std::int64_t time) {
    weir.SetKey(key);
    Check(windows.Add(time, 1));
  }
  void Advance(std::int64_t watermark) {
    weir->AdvanceClock(TimeDomain::kEventTime, watermark);
    Check(windows.Fire());
  }

  AggregatingWindows<Sum<std::uint64_t>> windows;
};

struct RocksDbWindows : RocksDbJob {
  explicit RocksDbWindows(WindowShape shape)
      : RocksDbJob(baseline::WindowCounter::StatesFor(shape)), windows(db, kGroups, shape) {}

  void Add(std::uint64_t key, std::int64_t time) { windows.Add(PlainRocksDb::KeyOf(key), time); }
  void Advance(std::int64_t watermark) {
    windows.Advance(watermark, [&](std::string_view key, Window window, std::uint64_t count) {
      checksum += Digest(key, window.start + 3 * window.end, count);
    });
  }

  baseline::WindowCounter windows;
};

void Windows(benchmark::State& state, WindowShape shape) {
  const auto keys = KeyStream(Scaled(100'000), kSkewed).Take(Scaled(2'000'000));
  Compare(state, keys.size(),
          {{"weir", [&] { return Run<WeirWindows>(keys, shape); }},
           {"rocksdb", [&] { return Run<RocksDbWindows>(keys, shape); }}});
}

void Sliding(benchmark::State& state) {
  Windows(state, WindowShape::Sliding(4 * Span(100'000), Span(100'000)));
}

void Sessions(benchmark::State& state) { Windows(state, WindowShape::Session(Span(100'000))); }

[[maybe_unused]] const bool kRegistered =
    Register("time/timers", Timeouts) && Register("time/many_timers", ManyTimers) &&
    Register("time/sliding", Sliding) && Register("time/sessions", Sessions);

}  // namespace
}  // namespace weir::bench
