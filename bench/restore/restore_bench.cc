// How soon a job serves after a restore from S3, and how it runs on a quarter of the disk that its
// state needs. Run it through scripts/bench-restore, which sets up the server and the slow link.
//
//   weir-bench-restore MEGABYTES SECONDS

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "bench/harness.h"
#include "bench/restore/disk_gauge.h"
#include "bench/restore/job.h"
#include "snapshot/object_store/environment.h"

namespace weir::bench {
namespace {

constexpr std::uint32_t kParallelism = 2;
constexpr std::uint32_t kNewParallelism = 3;
constexpr std::uint64_t kSnapshots = 8;

double Megabytes(std::uint64_t bytes) { return static_cast<double>(bytes) / 1e6; }

BackendOptions OptionsFor(const Scratch& directory, std::uint32_t parallelism) {
  return {.directory = directory.path(),
          .parallelism = parallelism,
          .memory = MemoryBudget(128 * kMiB)};
}

// When the last of several threads got there.
class Finish {
 public:
  void Reach() {
    const std::lock_guard lock(mutex_);
    seconds_ = clock_.seconds();
  }
  double seconds() const { return seconds_; }

 private:
  const Stopwatch clock_{Stopwatch::Of::kWall};
  std::mutex mutex_;
  double seconds_ = 0;
};

class Bench {
 public:
  explicit Bench(std::uint64_t megabytes)
      : root_(fmt::format("s3://weir-test/restore-{}", megabytes)),
        versions_(megabytes * 1'000'000 / (kValueBytes + 16)) {}

  // Before each snapshot the job adds keys, and rewrites a tenth as many. This skips the slow link.
  void Build(const std::string& direct_endpoint) {
    const Scratch directory;
    const auto repository = Check(Repository::Open(root_, {.s3 = {.endpoint = direct_endpoint}}));
    Job job(OptionsFor(directory, kParallelism), nullptr, versions_, [](Instance&) {});
    for (std::uint64_t round = 0; round < kSnapshots; ++round) {
      const std::uint64_t first = versions_.size() * round / kSnapshots;
      const std::uint64_t end = versions_.size() * (round + 1) / kSnapshots;
      job.OnEachInstance([&](Instance& instance) {
        for (std::uint64_t key = first; key < end; ++key) {
          if (instance.Owns(key)) instance.Write(key);
          const std::uint64_t older = key * 7919 % end;
          if (key % 10 == 0 && instance.Owns(older)) instance.Write(older);
        }
      });
      bytes_ = job.Save(repository).bytes;
    }
    fmt::print("{} keys in {:.0f} MB, after {} snapshots of {} instances\n\n", versions_.size(),
               Megabytes(bytes_), kSnapshots, kParallelism);
  }

  void CompareRestores() {
    fmt::print("{:<9}{:<16}{:>11}{:>11}{:>13}\n", "", "", "ten reads", "all local", "of download");
    for (const std::uint32_t parallelism : {kParallelism, kNewParallelism}) {
      const Times download = Restore(parallelism, /*download_first=*/true);
      const Times serve = Restore(parallelism, /*download_first=*/false);
      for (const auto& [way, times] : {std::pair("download first", download), {"serve", serve}}) {
        fmt::print("{:<9}{:<16}{:>9.2f} s{:>9.2f} s{:>12.2f}x\n",
                   parallelism == kParallelism ? "restore" : "rescale", way, times.ten_reads,
                   times.all_local, times.all_local / download.all_local);
      }
    }
  }

  // Each event reads a key and writes it. Afterwards a rescaled job must find what was written.
  void RunOnAQuarterOfTheDisk(double seconds) {
    const DiskBudget disk(bytes_ / 4);
    const Scratch directory;
    const DiskGauge gauge(directory.path());
    BackendOptions options = OptionsFor(directory, kParallelism);
    options.local_disk = disk;
    RunSkewed(options, seconds);

    options.parallelism = kNewParallelism;
    const RestoreSource source = Check(Check(Snapshot::Load(root_)).Source(options.operator_id));
    const Job rescaled(options, &source, versions_, [](Instance& instance) {
      for (int batch = 0; batch < 32; ++batch) ReadSkewed(instance);
    });
    fmt::print(
        "  at most {:.1f} MB on a disk of {:.1f} MB; all reads right, also after a rescale\n",
        Megabytes(gauge.peak()), Megabytes(disk.capacity()));
  }

 private:
  using Keys = std::array<std::uint64_t, 64>;

  struct Times {
    double ten_reads;  // Of every instance.
    double all_local;
  };

  Times Restore(std::uint32_t parallelism, bool download_first) {
    const Scratch directory;
    const BackendOptions options = OptionsFor(directory, parallelism);
    Finish ten_reads;
    Finish all_local;
    RestoreSource source = Check(Check(Snapshot::Load(root_)).Source(options.operator_id));
    if (download_first) source.remote = nullptr;
    const Job job(options, &source, versions_, [&](Instance& instance) {
      if (download_first) all_local.Reach();
      for (int read = 0; read < 10; ++read) instance.Read(instance.AnyKey());
      ten_reads.Reach();
      if (download_first) return;
      // The pause leaves the cores to the server and the link, which share this machine.
      while (instance.backend().metrics().remote_files > 0) {
        for (int read = 0; read < 4; ++read) instance.Read(instance.AnyKey());
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      all_local.Reach();
    });
    return {ten_reads.seconds(), all_local.seconds()};
  }

  static Keys ReadSkewed(Instance& instance) {
    Keys keys;
    for (std::uint64_t& key : keys) key = instance.SkewedKey();
    instance.Prefetch(keys);
    for (const std::uint64_t key : keys) instance.Read(key);
    return keys;
  }

  void RunSkewed(const BackendOptions& options, double seconds) {
    constexpr std::uint64_t kBatchesPerRound = 16;
    constexpr std::uint64_t kEventsPerRound = kBatchesPerRound * Keys().size() * kParallelism;
    const Stopwatch clock(Stopwatch::Of::kWall);
    const Snapshot snapshot = Check(Snapshot::Load(root_));
    const Repository repository = Check(Repository::Open(root_));
    Check(repository.Claim(snapshot));
    const RestoreSource source = Check(snapshot.Source(options.operator_id));
    Job job(options, &source, versions_, [](Instance&) {});

    std::uint64_t events = 0;
    std::uint64_t snapshots = 0;
    double saved_at = 0;
    for (std::uint64_t unsaved = 0; saved_at < seconds;) {
      job.OnEachInstance([](Instance& instance) {
        for (std::uint64_t batch = 0; batch < kBatchesPerRound; ++batch) {
          for (const std::uint64_t key : ReadSkewed(instance)) instance.Write(key);
        }
      });
      events += kEventsPerRound;
      unsaved += kEventsPerRound * kValueBytes;
      const bool is_due = clock.seconds() >= std::min(saved_at + 5, seconds) ||
                          unsaved >= options.local_disk->capacity() / 10;
      if (!is_due) continue;
      job.Save(repository);
      ++snapshots;
      unsaved = 0;
      saved_at = clock.seconds();
    }
    fmt::print(
        "\nSkewed, with state of four times the disk\n"
        "  {:.0f} events per second over {:.1f} s and {} snapshots\n"
        "  {} remote reads of {:.0f} MB, and {} files left the disk\n",
        static_cast<double>(events) / saved_at, saved_at, snapshots,
        job.Sum(&Metrics::remote_reads), Megabytes(job.Sum(&Metrics::bytes_fetched)),
        job.Sum(&Metrics::evictions));
  }

  const std::string root_;
  Versions versions_;
  std::uint64_t bytes_ = 0;
};

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  using weir::FirstVariable;
  setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
  const std::string direct_endpoint = FirstVariable({"WEIR_TEST_S3_ENDPOINT"});
  const long megabytes = argc == 3 ? std::strtol(argv[1], nullptr, 10) : 0;
  const double seconds = argc == 3 ? std::strtod(argv[2], nullptr) : 0;
  if (megabytes <= 0 || seconds <= 0 || direct_endpoint.empty() ||
      FirstVariable({"AWS_ENDPOINT_URL"}).empty() || FirstVariable({"AWS_ACCESS_KEY_ID"}).empty()) {
    fmt::print(stderr, "usage: scripts/with-slow-s3 weir-bench-restore MEGABYTES SECONDS\n");
    return 2;
  }
  weir::bench::Bench bench(megabytes);
  bench.Build(direct_endpoint);
  bench.CompareRestores();
  bench.RunOnAQuarterOfTheDisk(seconds);
}
