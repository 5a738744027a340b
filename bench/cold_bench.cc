// Reads past the page cache, in wall time. TMPDIR must be on a disk.

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "bench/harness.h"
#include "bench/plain_rocksdb.h"
#include "bench/workload.h"
#include "weir/raw_state.h"
#include "weir/timers.h"

namespace weir::bench {
namespace {

constexpr std::size_t kBatch = 64;

// Returns the paths of the files, once they have settled.
std::vector<std::string> Settle(Backend& backend) {
  Check(backend.Flush());
  backend.PauseCompaction(true);
  const Cut cut = Check(Check(backend.Snapshot()).Wait());
  std::vector<std::string> paths;
  for (const CutFile& file : cut.files()) paths.push_back(file.path);
  return paths;
}

void DropFromThePageCache(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0 || fdatasync(file) != 0 || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) != 0) {
      Check({StatusCode::kIoError, "cannot drop " + path + " from the page cache"});
    }
    close(file);
  }
}

bool SkipsWithoutADisk(benchmark::State& state) {
  struct statfs facts{};
  if (statfs(Scratch().path().c_str(), &facts) != 0 || facts.f_type != TMPFS_MAGIC) return false;
  state.SetLabel("skipped: TMPDIR is in memory");
  return true;
}

// Each round reads a few percent of the blocks, so that hardly any is read twice.
constexpr std::size_t kRounds = 16;
std::size_t ReadsPerRound() { return Scaled(64) * kBatch; }
std::size_t ColdKeys() { return Scaled(16'000'000); }
std::size_t ColdMemory() { return Scaled(96 * kMiB); }

class ColdValues {
 public:
  ColdValues() {
    for (std::size_t key = 0; key < keys_; ++key) {
      weir_.SetKey(key);
      WEIR_BENCH_CHECK(state_.Put(Record::For(key).bytes()));
    }
    paths_ = Settle(*weir_);
    // Filters and indexes are in memory in a job that has run for a while.
    for (std::size_t read = 0; read < keys_ / 100; ++read) Read(stream_.Next());
  }

  // Adds to the checksum how many values were right.
  void RunRound(bool in_batches, Outcome& outcome) {
    std::array<std::uint64_t, kBatch> encoded;
    std::array<std::string_view, kBatch> views;
    const std::vector<std::uint32_t> keys = stream_.Take(ReadsPerRound());
    DropFromThePageCache(paths_);
    const Stopwatch stopwatch(Stopwatch::Of::kWall);
    for (std::size_t first = 0; first < keys.size(); first += kBatch) {
      for (std::size_t i = 0; i < kBatch; ++i) {
        views[i] = BytesOf(encoded[i] = __builtin_bswap64(keys[first + i]));
      }
      if (in_batches) state_.Prefetch(views);
      for (std::size_t i = 0; i < kBatch; ++i) outcome.checksum += Read(keys[first + i]) ? 1 : 0;
    }
    outcome.seconds += stopwatch.seconds();
  }

 private:
  bool Read(std::uint64_t key) {
    weir_.SetKey(key);
    return Check(state_.Get()) == Record::For(key).bytes();
  }

  const std::size_t keys_ = ColdKeys();
  WeirUnderTest weir_{ColdMemory()};
  RawValueState state_ = Check(RawValueState::Declare(*weir_, {.name = "v"}));
  KeyStream stream_{keys_, kUniform};
  std::vector<std::string> paths_;
};

class ColdRocksDb {
 public:
  ColdRocksDb() {
    for (std::size_t key = 0; key < ColdKeys(); ++key) {
      db_.PutLater(0, PlainRocksDb::KeyOf(key), Record::For(key).bytes());
    }
    db_.Settle();
    for (const auto& file : std::filesystem::recursive_directory_iterator(db_.path())) {
      if (file.path().extension() == ".sst") paths_.push_back(file.path());
    }
    for (std::size_t read = 0; read < ColdKeys() / 100; ++read) {
      db_.Get(0, PlainRocksDb::KeyOf(stream_.Next()));
    }
  }

  void RunRound(Outcome& outcome) {
    std::array<std::string, kBatch> encoded;
    const std::vector<std::uint32_t> keys = stream_.Take(ReadsPerRound());
    DropFromThePageCache(paths_);
    const Stopwatch stopwatch(Stopwatch::Of::kWall);
    for (std::size_t first = 0; first < keys.size(); first += kBatch) {
      for (std::size_t i = 0; i < kBatch; ++i) encoded[i] = PlainRocksDb::KeyOf(keys[first + i]);
      db_.MultiGet(0, encoded, [&](std::size_t i, std::string_view value) {
        outcome.checksum += value == Record::For(keys[first + i]).bytes() ? 1 : 0;
      });
    }
    outcome.seconds += stopwatch.seconds();
  }

 private:
  PlainRocksDb db_{ColdMemory(), 1};
  KeyStream stream_{ColdKeys(), kUniform};
  std::vector<std::string> paths_;
};

void ColdBatches(benchmark::State& state) {
  if (SkipsWithoutADisk(state)) return;
  ColdValues values;
  ColdRocksDb peer;
  Outcome batches;
  Outcome single_reads;
  Outcome multi_get;
  // They take turns, since the speed of a disk drifts.
  for (std::size_t round = 0; round < kRounds; ++round) {
    values.RunRound(true, batches);
    values.RunRound(false, single_reads);
    peer.RunRound(multi_get);
  }
  Compare(state, kRounds * ReadsPerRound(),
          {{"batches", [&] { return batches; }},
           {"single_reads", [&] { return single_reads; }},
           {"rocksdb_multi_get", [&] { return multi_get; }}});
}

// Each key has a list and a timer.
struct Firing {
  std::size_t keys;
  std::size_t elements;
  std::size_t element_bytes;
  std::size_t fired;
  std::uint64_t times;  // Timers of one time fire in the order of the files.
};

// A host that pops its timers before it reads their state gives the queue nothing to learn from.
Outcome Fire(const Firing& job, bool is_cold, bool is_foreseen) {
  const WeirUnderTest weir(Scaled(64 * kMiB));
  const auto list = Check(RawListState::Declare(*weir, {.name = "l"}));
  const auto timers = Check(TimerQueue::Declare(*weir, {.name = "t"}, TimeDomain::kEventTime));
  std::string element;
  for (std::size_t event = 0; event < job.keys * job.elements; ++event) {
    const std::size_t key = event % job.keys;
    weir.SetKey(key);
    element.clear();
    for (std::size_t word = 0; element.size() < job.element_bytes; ++word) {
      element += BytesOf(Scramble(event << 16 | word));
    }
    WEIR_BENCH_CHECK(list.Append(element));
    const auto time = static_cast<std::int64_t>(Scramble(key) % job.times);
    WEIR_BENCH_CHECK(timers.Register(time));
  }
  const std::vector<std::string> paths = Settle(*weir);
  if (is_cold) DropFromThePageCache(paths);

  std::uint64_t checksum = 0;
  const auto read = [&] {
    WEIR_BENCH_CHECK(list.ForEach([&](std::string_view stored) {
      checksum += NumberIn(stored);
      return true;
    }));
  };
  const Stopwatch stopwatch(Stopwatch::Of::kWall);
  std::vector<std::uint64_t> popped;
  for (std::size_t fired = 0; fired < job.fired; ++fired) {
    const std::string_view key = Check(timers.Pop())->key;
    is_foreseen ? read() : popped.push_back(__builtin_bswap64(NumberIn(key)));
  }
  for (const std::uint64_t key : popped) {
    weir.SetKey(key);
    read();
  }
  return {stopwatch.seconds(), checksum};
}

void ColdTimers(benchmark::State& state, const Firing& job) {
  if (SkipsWithoutADisk(state)) return;
  Compare(state, job.fired,
          {{"cold", [&] { return Fire(job, true, true); }},
           {"cold_unforeseen", [&] { return Fire(job, true, false); }},
           {"cached", [&] { return Fire(job, false, true); }},
           {"cached_unforeseen", [&] { return Fire(job, false, false); }}});
}

// With several windows open, the one that fires has only every so-manyth list of the files.
void ColdWindow(benchmark::State& state, std::uint64_t windows) {
  ColdTimers(state, {.keys = Scaled(100'000),
                     .elements = 6,
                     .element_bytes = 1'200,
                     .fired = Scaled(100'000 / windows),
                     .times = windows});
}

// They fire all over the files.
void ColdTimeouts(benchmark::State& state) {
  ColdTimers(state, {.keys = Scaled(2'000'000),
                     .elements = 2,
                     .element_bytes = 160,
                     .fired = Scaled(20'000),
                     .times = INT64_MAX});
}

[[maybe_unused]] const bool kRegistered =
    Register("value/cold_batches", ColdBatches) &&
    Register("time/cold_window", [](auto& state) { ColdWindow(state, 1); }) &&
    Register("time/cold_window_of_24", [](auto& state) { ColdWindow(state, 24); }) &&
    Register("time/cold_timeouts", ColdTimeouts);

}  // namespace
}  // namespace weir::bench
