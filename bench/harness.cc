#include "bench/harness.h"

#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "bench/workload.h"
#include "weir/raw_state.h"
#include "weir/repository.h"

namespace weir::bench {
namespace {

double Now(Stopwatch::Of clock) {
  timespec now{};
  clock_gettime(clock == Stopwatch::Of::kProcess  ? CLOCK_PROCESS_CPUTIME_ID
                : clock == Stopwatch::Of::kThread ? CLOCK_THREAD_CPUTIME_ID
                                                  : CLOCK_MONOTONIC,
                &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

std::size_t Scaled(std::size_t full) {
  const char* scale = std::getenv("WEIR_BENCH_SCALE");
  const double factor = scale != nullptr ? std::strtod(scale, nullptr) : 1;
  if (!(factor > 0)) Check({StatusCode::kInvalidArgument, "WEIR_BENCH_SCALE must be above 0"});
  return std::max<std::size_t>(1, static_cast<std::size_t>(factor * static_cast<double>(full)));
}

void Check(const Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "weir-bench: %s\n", status.ToString().c_str());
  std::_Exit(1);
}

Stopwatch::Stopwatch(Of clock) : clock_(clock), start_(Now(clock)) {}

double Stopwatch::seconds() const { return Now(clock_) - start_; }

void Compare(benchmark::State& state, std::size_t events,
             const std::vector<Contender>& contenders) {
  // For profiling one of them.
  const char* only = std::getenv("WEIR_BENCH_ONLY");
  std::optional<Outcome> first;
  for (const auto& [name, run] : contenders) {
    if (only != nullptr && name != only) continue;
    const Outcome outcome = run();
    state.counters[name + "_ns"] = 1e9 * outcome.seconds / static_cast<double>(events);
    if (first) state.counters[name + "_ratio"] = outcome.seconds / first->seconds;
    if (!first) first = outcome;
    if (outcome.checksum != first->checksum) {
      Check({StatusCode::kCorruption, "the result of " + name + " differs"});
    }
  }
}

bool Register(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  const char* text = name.c_str();  // Before 1.8, Google Benchmark takes no std::string.
  benchmark::RegisterBenchmark(text,
                               [body](benchmark::State& state) {
                                 while (state.KeepRunning()) body(state);
                               })
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
  return true;
}

Scratch::Scratch() : path_(std::filesystem::temp_directory_path() / "weir-bench-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) Check({StatusCode::kIoError, "cannot make " + path_});
}

Scratch::~Scratch() { std::filesystem::remove_all(path_); }

WeirUnderTest::WeirUnderTest(std::size_t memory)
    : options_{
          .directory = directory_.path(), .key_schema = {"u64"}, .memory = MemoryBudget(memory)},
      backend_(Check(Backend::Open(options_))) {}

void WeirUnderTest::RestoreInACrowd() {
  constexpr std::size_t kIdle = 23;
  const Scratch root;
  const PendingSnapshot snapshot =
      Check(Check(Repository::Open(root.path())).Begin({options_.operator_id}));
  snapshot.Add(Check(backend_->Snapshot()));
  Check(snapshot.Publish());
  backend_.reset();

  BackendOptions other = options_;
  while (idle_.size() < kIdle) {
    other.operator_id = std::to_string(idle_.size());
    Backend& idle = *idle_.emplace_back(Check(Backend::Open(other)));
    const RawValueState state = Check(RawValueState::Declare(idle, {.name = "v"}));
    for (std::uint64_t key = 0; key < options_.memory->capacity() / kIdle / kBytesPerRecord;
         ++key) {
      Check(idle.SetKey(BytesOf(key)));
      Check(state.Put(Record::For(key).bytes()));
    }
    Check(idle.Flush());
  }
  const RestoreSource source =
      Check(Check(Snapshot::Load(root.path())).Source(options_.operator_id));
  backend_ = Check(Backend::Restore(options_, source));
}

void ResetPeakMemory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
}

std::size_t PeakMemory() {
  std::ifstream status("/proc/self/status");
  std::size_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes << 10;
}

}  // namespace weir::bench
