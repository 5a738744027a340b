// How the tool's time and memory grow with rows, states and instances. Each step runs in a process
// of its own, and each size is ten times the one before it.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "bench/harness.h"
#include "bench/workload.h"
#include "weir/raw_state.h"
#include "weir/repository.h"
#include "weir/state.h"

namespace weir::bench {
namespace {

using Words = std::vector<std::string>;

void Fail(const std::string& what) { Check({StatusCode::kIoError, what}); }

// Prints one cell of the table.
void Measure(const std::function<void()>& step) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    step();
    std::_Exit(0);
  }
  int status = 0;
  rusage usage = {};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) Fail("a step failed");
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  fmt::print(" {:.2f} s, {} MiB |", seconds(usage.ru_utime) + seconds(usage.ru_stime),
             usage.ru_maxrss >> 10);
}

void MeasureTool(Words words, const Words& more = {}) {
  words.insert(words.begin(), WEIR_TOOL_PATH);
  words.insert(words.end(), more.begin(), more.end());
  Measure([&] {
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    execv(WEIR_TOOL_PATH, arguments.data());
    Fail("cannot start " WEIR_TOOL_PATH);
  });
}

void MeasureReaders(const std::string& root, const std::string& condition) {
  MeasureTool({"dump", root});
  MeasureTool({"export", root, "--to", root + "-export"});
  MeasureTool({"query", root, "--where", condition});
  fmt::print("\n");
}

// Every row has a key of its own. The restore goes to one instance more, and takes a snapshot.
void Replay(std::size_t rows, int key_groups, int parallelism) {
  const Scratch folder;
  const std::string file = folder.path() + "/rows.csv";
  const std::string root = folder.path() + "/snapshots";
  {
    std::ofstream out(file);
    out << "key,shop,price,note\n";
    for (std::size_t row = 0; row < rows; ++row) {
      out << fmt::format("sku-{},s{},{},{:032x}\n", row, row % 100, row % 997, Scramble(row));
    }
  }
  fmt::print("| {} rows, {} groups on {} |", rows, key_groups, parallelism);
  const Words replay = {
      "replay",      file, "--key",    "key",  "--index",           "shop",
      "--snapshots", root, "--memory", "128M", "--max-parallelism", std::to_string(key_groups)};
  MeasureTool(replay, {"--parallelism", std::to_string(parallelism)});
  MeasureTool(replay, {"--parallelism", std::to_string(parallelism + 1), "--restore", root});
  MeasureReaders(root, "shop=s7");
}

// Starts from the root's snapshot if `keys` is zero.
void RunStates(const std::string& root, std::size_t count, std::size_t keys) {
  const Scratch work;
  const BackendOptions options = {.directory = work.path(), .memory = MemoryBudget(128 * kMiB)};
  const auto backend = Check(
      keys > 0 ? Backend::Open(options)
               : Backend::Restore(options, Check(Check(Snapshot::Load(root)).Source("default"))));
  std::vector<RawValueState> states;
  states.reserve(count);
  while (states.size() < count) {
    states.push_back(Check(RawValueState::Declare(
        *backend, {.name = std::to_string(states.size()), .value_schema = {"u64"}})));
  }
  for (std::uint64_t key = 0; key < keys; ++key) {
    Check(backend->SetKey(Encoded(key)));
    for (const RawValueState& state : states) Check(state.Put(Encoded(key)));
  }
  const PendingSnapshot snapshot = Check(Check(Repository::Open(root)).Begin({"default"}));
  snapshot.Add(Check(backend->Snapshot()));
  Check(snapshot.Publish());
}

void States(std::size_t count, std::size_t keys) {
  const Scratch folder;
  const std::string root = folder.path() + "/snapshots";
  fmt::print("| {} states of {} keys |", count, keys);
  Measure([&] { RunStates(root, count, keys); });
  Measure([&] { RunStates(root, count, 0); });
  MeasureReaders(root, "value=7");
}

}  // namespace
}  // namespace weir::bench

int main() {
  using namespace weir::bench;
  fmt::print("| CPU time, peak memory | replay | restore | dump | export | query |\n");
  fmt::print("|---|---|---|---|---|---|\n");
  for (const std::size_t rows : {1'000'000, 10'000'000}) Replay(Scaled(rows), 128, 2);
  for (const std::size_t count : {100, 1'000}) States(count, Scaled(5'000));
  Replay(Scaled(1'000'000), 3'277, 50);
  Replay(Scaled(1'000'000), 32'768, 500);
}
