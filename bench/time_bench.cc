// Timers and windows. Event n happens at time n.

#include <utility>

#include "bench/harness.h"
#include "bench/plain_timers.h"
#include "bench/workload.h"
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
  static constexpr int kContents = 1;
  static constexpr int kMergingWindows = 2;

  explicit RocksDbJob(int states) : db(Memory(), states) {}
  void Snapshot() { db.Flush(/*wait=*/false); }
  void Settle() { db.Settle(); }

  PlainRocksDb db;
  PlainTimers timers{db, 0};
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

// The state calls of Flink's window operator.
struct RocksDbWindows : RocksDbJob {
  static constexpr std::size_t kKeyBytes = 9;

  using RocksDbJob::RocksDbJob;

  static std::string ScopeOf(std::string key, Window window) {
    Encode(window, key);
    return key;
  }
  static Window WindowOf(std::string_view scope) {
    return {LoadTime(&scope[kKeyBytes]), LoadTime(&scope[kKeyBytes + kTimeBytes])};
  }

  void Increment(const std::string& scope) {
    const std::optional<std::string_view> stored = db.Get(kContents, scope);
    db.Put(kContents, scope, BytesOf(stored ? NumberIn(*stored) + 1 : 1));
  }
  void Emit(const std::string& scope, Window window) {
    checksum += Digest(std::string_view(scope).substr(1), window.start + 3 * window.end,
                       NumberIn(*db.Get(kContents, scope)));
    db.Delete(kContents, scope);
  }
};

struct RocksDbSliding : RocksDbWindows {
  explicit RocksDbSliding(WindowShape sliding) : RocksDbWindows(2), shape(sliding) {}

  void Add(std::uint64_t key, std::int64_t time) {
    for (auto start = time - time % shape.slide; start > time - shape.size; start -= shape.slide) {
      const std::string scope = ScopeOf(PlainRocksDb::KeyOf(key), {start, start + shape.size});
      Increment(scope);
      timers.Register(scope, start + shape.size - 1);
    }
  }
  void Advance(std::int64_t watermark) {
    timers.FireUpTo(watermark,
                    [&](const std::string& scope, auto) { Emit(scope, WindowOf(scope)); });
  }

  WindowShape shape;
};

// Each key has a list of pairs: a session, and the window in whose namespace its data lies. Events
// come in order here, so only the last session can grow.
struct RocksDbSessions : RocksDbWindows {
  using Sessions = std::vector<std::pair<Window, Window>>;

  explicit RocksDbSessions(WindowShape shape) : RocksDbWindows(3), gap(shape.size) {}

  Sessions SessionsOf(const std::string& key) {
    Sessions sessions;
    const std::optional<std::string_view> stored = db.Get(kMergingWindows, key);
    if (stored) Check(detail::DecodeStored(*stored, sessions));
    return sessions;
  }

  void Add(std::uint64_t number, std::int64_t time) {
    const std::string key = PlainRocksDb::KeyOf(number);
    Sessions sessions = SessionsOf(key);
    if (!sessions.empty() && time <= sessions.back().first.end) {
      Window& session = sessions.back().first;
      timers.Delete(ScopeOf(key, session), session.end - 1);
      session.end = time + gap;
    } else {
      sessions.emplace_back(Window{time, time + gap}, Window{time, time + gap});
    }
    Increment(ScopeOf(key, sessions.back().second));
    timers.Register(ScopeOf(key, sessions.back().first), time + gap - 1);
    db.Put(kMergingWindows, key, Encoded(sessions));
  }

  void Advance(std::int64_t watermark) {
    timers.FireUpTo(watermark, [&](const std::string& scope, auto) {
      const std::string key = scope.substr(0, kKeyBytes);
      Sessions sessions = SessionsOf(key);
      Emit(ScopeOf(key, sessions.front().second), sessions.front().first);
      sessions.erase(sessions.begin());
      if (sessions.empty()) return db.Delete(kMergingWindows, key);
      db.Put(kMergingWindows, key, Encoded(sessions));
    });
  }

  std::int64_t gap;
};

template <typename Peer>
void Windows(benchmark::State& state, WindowShape shape) {
  const auto keys = KeyStream(Scaled(100'000), kSkewed).Take(Scaled(2'000'000));
  Compare(state, keys.size(),
          {{"weir", [&] { return Run<WeirWindows>(keys, shape); }},
           {"rocksdb", [&] { return Run<Peer>(keys, shape); }}});
}

void Sliding(benchmark::State& state) {
  Windows<RocksDbSliding>(state, WindowShape::Sliding(4 * Span(100'000), Span(100'000)));
}

void Sessions(benchmark::State& state) {
  Windows<RocksDbSessions>(state, WindowShape::Session(Span(100'000)));
}

[[maybe_unused]] const bool kRegistered =
    Register("time/timers", Timeouts) && Register("time/many_timers", ManyTimers) &&
    Register("time/sliding", Sliding) && Register("time/sessions", Sessions);

}  // namespace
}  // namespace weir::bench
