// What write filters and write-back save, as the stream's shape varies. Each sweep changes one of
// three things and leaves the others at their middle values.

#include <fmt/format.h>

#include <utility>

#include "bench/harness.h"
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

void Measure(benchmark::State& state, const Shape& shape, const std::string& name, bool filtered,
             bool write_through) {
  const Scratch work;
  const Scratch root;
  const auto backend = Check(Backend::Open({.directory = work.path(),
                                            .memory = MemoryBudget(Scaled(128 * kMiB)),
                                            .write_through = write_through}));
  const auto values = Check(RawValueState::Declare(*backend, {.name = "v"}));
  const Repository repository = Check(Repository::Open(root.path()));
  const RawWriteFilter filter = {.skip_equal_bytes = filtered};

  std::vector<std::uint64_t> versions(Scaled(50'000));
  KeyStream keys(versions.size(), shape.skew);
  const std::size_t snapshot_every = Scaled(shape.snapshot_every);
  std::uint64_t uploaded = 0;
  for (std::uint64_t event = 1, events = Scaled(1'000'000); event <= events; ++event) {
    const std::uint64_t key = keys.Next();
    if (std::cmp_greater_equal(Scramble(event) % 100, shape.redundant_percent))
      versions[key] = event;
    Check(backend->SetKey(Encoded(key)));
    Check(values.Put(Record::For(Scramble(key) + versions[key]).bytes(), filter));
    if (event % snapshot_every != 0) continue;
    const PendingSnapshot snapshot = Check(repository.Begin({"default"}));
    snapshot.Add(Check(backend->Snapshot()));
    uploaded += Check(snapshot.Publish()).uploaded_bytes;
  }
  Check(backend->Flush());

  const Metrics metrics = backend->metrics();
  state.counters[name + "_disk_mb"] =
      static_cast<double>(metrics.bytes_drained + metrics.bytes_compacted) / 1e6;
  state.counters[name + "_compaction_ms"] =
      static_cast<double>(metrics.compaction_cpu_time.count()) / 1e6;
  state.counters[name + "_snapshot_mb"] = static_cast<double>(uploaded) / 1e6;
}

void RegisterPoint(std::string_view sweep, auto value, Shape shape) {
  Register(fmt::format("amplification/{}/{}", sweep, value), [shape](benchmark::State& state) {
    Measure(state, shape, "filtered", /*filtered=*/true, /*write_through=*/false);
    Measure(state, shape, "unfiltered", /*filtered=*/false, /*write_through=*/false);
    Measure(state, shape, "write_through", /*filtered=*/false, /*write_through=*/true);
  });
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
