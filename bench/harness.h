#pragma once

// Every benchmark runs Weir and its peers one after the other on the same input, checks that their
// results agree, and reports ratios of the CPU time of all threads.

#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weir/backend.h"

namespace weir::bench {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;

// The full size times WEIR_BENCH_SCALE, which is 1 unless the environment sets it.
std::size_t Scaled(std::size_t full);

// A failure ends the process.
void Check(const Status& status);
template <typename T>
T Check(Result<T> result) {
  if (!result.ok()) Check(result.status());
  return *std::move(result);
}

class Stopwatch {
 public:
  enum class Of { kProcess, kThread, kWall };
  explicit Stopwatch(Of clock = Of::kProcess);
  double seconds() const;

 private:
  Of clock_;
  double start_;
};

struct Outcome {
  double seconds = 0;
  std::uint64_t checksum = 0;
};

// Reports `<name>_ns` for each event, and for peers `<name>_ratio`: their cost over the first's.
struct Contender {
  std::string name;
  std::function<Outcome()> run;
};
void Compare(benchmark::State& state, std::size_t events, const std::vector<Contender>& contenders);

// Registers a benchmark that runs once. Returns true, to initialise a constant with.
bool Register(const std::string& name, const std::function<void(benchmark::State&)>& body);

// Removed with its content. It lies under TMPDIR.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// A backend with keys of type u64, in a directory of its own.
class WeirUnderTest {
 public:
  explicit WeirUnderTest(std::size_t memory);

  Backend& operator*() const { return *backend_; }
  Backend* operator->() const { return backend_.get(); }

  // Goes on from a snapshot, beside others that have filled the budget and are idle. Its states
  // must be declared again.
  void RestoreInACrowd();

  void SetKey(std::uint64_t key) const {
    key = __builtin_bswap64(key);
    if (Status status = backend_->SetKey({reinterpret_cast<const char*>(&key), sizeof key});
        !status.ok()) {
      Check(status);
    }
  }

 private:
  Scratch directory_;
  BackendOptions options_;
  std::unique_ptr<Backend> backend_;
  std::vector<std::unique_ptr<Backend>> idle_;
};

// The highest resident size of the process since the last reset.
void ResetPeakMemory();
std::size_t PeakMemory();

}  // namespace weir::bench

// Check() without a call on the path that is measured.
#define WEIR_BENCH_CHECK(...) \
  if (const ::weir::Status checked = (__VA_ARGS__); !checked.ok()) ::weir::bench::Check(checked)
