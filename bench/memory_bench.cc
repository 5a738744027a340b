// What many small entries cost in memory, and in pauses as they come.

#include <algorithm>
#include <cmath>
#include <vector>

#include "bench/harness.h"
#include "bench/workload.h"
#include "weir/raw_state.h"

namespace weir::bench {
namespace {

class Counters {
 public:
  void Add() {
    backend_.SetKey(Scramble(++size_));
    WEIR_BENCH_CHECK(state_.Put(BytesOf(size_)));
  }

  std::uint64_t size() const { return size_; }
  Backend* operator->() const { return backend_.operator->(); }

 private:
  WeirUnderTest backend_{Scaled(4096 * kMiB)};
  RawValueState state_ = Check(RawValueState::Declare(*backend_, {.name = "v"}));
  std::uint64_t size_ = 0;
};

// The index is fuller at some sizes than at others, so it takes the mean over one doubling.
void BytesOfACounter(benchmark::State& state) {
  constexpr std::size_t kSizes = 10;
  Counters counters;
  for (std::size_t step = 0; step < kSizes; ++step) {
    while (counters.size() < Scaled(2'000'000) * (kSizes + step) / kSizes) counters.Add();
    Check(counters->Flush());
    counters.Add();
    const double bytes = static_cast<double>(counters->metrics().memory_bytes) /
                         static_cast<double>(counters.size());
    state.counters["mean_bytes"].value += bytes / kSizes;
    state.counters["most_bytes"] = std::max(state.counters["most_bytes"].value, bytes);
  }
}

// Reading the thread's clock is dear, so it times a few writes together. A virtual machine pauses
// at random, and counts that as CPU time. So it also gives the longest pause that recurs in each
// run.
void LongestPause(benchmark::State& state) {
  constexpr int kWritesTogether = 8;
  constexpr int kRuns = 3;
  std::vector<double> least(Scaled(10'000'000) / kWritesTogether + 1, HUGE_VAL);
  double longest = 0;
  for (int run = 0; run < kRuns; ++run) {
    Counters counters;
    for (double& least_here : least) {
      const Stopwatch stopwatch(Stopwatch::Of::kThread);
      for (int write = 0; write < kWritesTogether; ++write) counters.Add();
      const double seconds = stopwatch.seconds();
      least_here = std::min(least_here, seconds);
      longest = std::max(longest, seconds);
    }
  }
  state.counters["longest_us"] = 1e6 * longest;
  state.counters["longest_in_every_run_us"] = 1e6 * std::ranges::max(least);
}

[[maybe_unused]] const bool kRegistered =
    Register("memory/counter", BytesOfACounter) && Register("memory/longest_pause", LongestPause);

}  // namespace
}  // namespace weir::bench
