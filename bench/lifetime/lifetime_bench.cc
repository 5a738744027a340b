// What a long-running job costs over its life, on Weir and on plain RocksDB.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "bench/harness.h"
#include "bench/lifetime/history.h"
#include "bench/lifetime/job.h"

namespace weir::bench::lifetime {
namespace {

struct Cost {
  double written = 0;
  double uploaded = 0;
  double most_on_disk = 0;
  double cpu_seconds = 0;
};

Cost CostOf(std::span<const Interval> intervals) {
  Cost cost;
  for (const auto& [bytes, cpu_seconds] : intervals) {
    cost.written += static_cast<double>(bytes.written);
    cost.uploaded += static_cast<double>(bytes.uploaded);
    cost.most_on_disk = std::max(cost.most_on_disk, static_cast<double>(bytes.on_disk));
    cost.cpu_seconds += cpu_seconds;
  }
  return cost;
}

void Report(benchmark::State& state, const Life& life) {
  const auto report = [&](const char* figure, double value) {
    state.counters[life.name + figure] = value;
  };
  const std::span<const Interval> all = life.intervals;
  const Cost whole = CostOf(all);
  report("_written_mb", whole.written / 1e6);
  report("_uploaded_mb", whole.uploaded / 1e6);
  report("_cpu_s", whole.cpu_seconds);
  report("_live_mb", static_cast<double>(life.live_bytes) / 1e6);
  report("_most_disk_over_live", whole.most_on_disk / static_cast<double>(life.live_bytes));

  // The first tenth loads the state, and fills the windows.
  const std::size_t tenth = all.size() / 10;
  const Cost young = CostOf(all.subspan(tenth, tenth));
  const Cost old = CostOf(all.last(tenth));
  report("_aged_written", old.written / young.written);
  report("_aged_uploaded", old.uploaded / young.uploaded);
  report("_aged_cpu", old.cpu_seconds / young.cpu_seconds);
}

void Save(const std::filesystem::path& path, const std::string& text) {
  std::ofstream out(path);
  if (!(out << text).flush()) Check({StatusCode::kIoError, "cannot write " + path.string()});
}

void Lifetime(benchmark::State& state) {
  const std::array<Life, 4> lives = {Live("weir_filtered", OpenWeir, /*filtered=*/true),
                                     Live("weir", OpenWeir, /*filtered=*/false),
                                     Live("rocksdb_filtered", OpenRocksDb, /*filtered=*/true),
                                     Live("rocksdb", OpenRocksDb, /*filtered=*/false)};
  for (const Life& life : lives) {
    if (life.checksum != lives.front().checksum) {
      Check({StatusCode::kCorruption, life.name + " gives another result"});
    }
    Report(state, life);
  }
  if (const char* results = std::getenv("WEIR_BENCH_RESULTS")) {
    Save(std::filesystem::path(results) / "lifetime.csv", HistoryAsCsv(lives));
    Save(std::filesystem::path(results) / "lifetime.svg", HistoryAsSvg(lives));
  }
}

[[maybe_unused]] const bool kRegistered = Register("lifetime", Lifetime);

}  // namespace
}  // namespace weir::bench::lifetime
