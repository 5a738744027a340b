// What Weir writes, with and without a filter, and what RocksDB does, as the stream's shape varies.
// Each sweep changes one of three things and leaves the others at their middle values.

#include <fmt/format.h>

#include <utility>

#include "base/hash.h"
#include "bench/harness.h"
#include "bench/plain_rocksdb.h"
#include "bench/workload.h"
#include "weir/raw_state.h"
#include "weir/repository.h"
#include "weir/state.h"

namespace weir::bench {
namespace {

struct Shape {
  int redundant_percent = 80;
  double skew = 0.5;
  std::size_t snapshot_every = 100'000;
};

struct Costs {
  Metrics metrics;
  std::uint64_t uploaded = 0;
  std::uint64_t checksum = 0;  // Of the values in the end.
};

std::size_t Memory() { return Scaled(128 * kMiB); }

// `snapshot` returns the bytes that it uploaded.
Costs Run(const Shape& shape, auto put, auto get, auto snapshot) {
  std::vector<std::uint64_t> versions(Scaled(50'000));
  KeyStream keys(versions.size(), shape.skew);
  const std::size_t snapshot_every = Scaled(shape.snapshot_every);
  Costs costs;
  for (std::uint64_t event = 1, events = Scaled(1'000'000); event <= events; ++event) {
    const std::uint64_t key = keys.Next();
    if (std::cmp_greater_equal(Scramble(event) % 100, shape.redundant_percent)) {
      versions[key] = event;
    }
    put(key, Record::For(Scramble(key) + versions[key]).bytes());
    if (event % snapshot_every == 0) costs.uploaded += snapshot();
  }
  for (std::uint64_t key = 0; key < versions.size(); ++key) {
    costs.checksum = Scramble(costs.checksum) + Hash64(get(key).value_or(""));
  }
  return costs;
}

Costs OnWeir(const Shape& shape, bool filtered) {
  const WeirUnderTest weir(Memory());
  const auto values = Check(RawValueState::Declare(*weir, {.name = "v"}));
  const RawWriteFilter filter = {.skip_equal_bytes = filtered};
  const Scratch root;
  const Repository repository = Check(Repository::Open(root.path()));
  const auto put = [&](std::uint64_t key, std::string_view value) {
    weir.SetKey(key);
    Check(values.Put(value, filter));
  };
  const auto get = [&](std::uint64_t key) {
    weir.SetKey(key);
    return Check(values.Get());
  };
  Costs costs = Run(shape, put, get, [&] {
    const PendingSnapshot snapshot = Check(repository.Begin({"default"}));
    snapshot.Add(Check(weir->Snapshot()));
    return Check(snapshot.Publish()).uploaded_bytes;
  });
  Check(weir->Flush());
  costs.metrics = weir->metrics();
  return costs;
}

Costs OnRocksDb(const Shape& shape, bool filtered) {
  PlainRocksDb db(Memory(), 1);
  const auto get = [&](std::uint64_t key) { return db.Get(0, PlainRocksDb::KeyOf(key)); };
  const auto put = [&](std::uint64_t key, std::string_view value) {
    if (!filtered || get(key) != value) db.Put(0, PlainRocksDb::KeyOf(key), value);
  };
  Costs costs = Run(shape, put, get, [&] { return db.Checkpoint(); });
  db.Settle();
  costs.metrics = db.TakeMetrics();
  return costs;
}

void Measure(benchmark::State& state, const Shape& shape) {
  const std::pair<std::string, Costs> runs[] = {{"weir_filtered", OnWeir(shape, true)},
                                                {"weir", OnWeir(shape, false)},
                                                {"rocksdb_filtered", OnRocksDb(shape, true)},
                                                {"rocksdb", OnRocksDb(shape, false)}};
  for (const auto& [name, costs] : runs) {
    if (costs.checksum != runs[0].second.checksum) {
      Check({StatusCode::kCorruption, "the result of " + name + " differs"});
    }
    const Metrics& metrics = costs.metrics;
    state.counters[name + "_disk_mb"] =
        static_cast<double>(metrics.bytes_drained + metrics.bytes_compacted) / 1e6;
    state.counters[name + "_compaction_ms"] =
        static_cast<double>(metrics.compaction_cpu_time.count()) / 1e6;
    state.counters[name + "_snapshot_mb"] = static_cast<double>(costs.uploaded) / 1e6;
  }
}

void RegisterPoint(std::string_view sweep, auto value, Shape shape) {
  Register(fmt::format("amplification/{}/{}", sweep, value),
           [shape](benchmark::State& state) { Measure(state, shape); });
}

[[maybe_unused]] const bool kRegistered = [] {
  for (const int percent : {0, 50, 80, 95}) {
    RegisterPoint("redundant_percent", percent, {.redundant_percent = percent});
  }
  for (const double skew : {kUniform, 0.5, kSkewed}) RegisterPoint("skew", skew, {.skew = skew});
  for (const std::size_t events : {20'000, 100'000, 500'000}) {
    RegisterPoint("snapshot_every", events, {.snapshot_every = events});
  }
  return true;
}();

}  // namespace
}  // namespace weir::bench
