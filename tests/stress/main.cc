// weir-stress: a job against a plain model, through faults. docs/guarantees.md describes it.

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "base/error.h"
#include "stress/costs.h"
#include "stress/kills.h"
#include "stress/simulation.h"

namespace weir::stress {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: weir-stress --seed S [--seconds T] [--runs N] [--mode MODE]

Runs the seeds from S on, until T seconds have passed or N runs are done. Without either, one run.

Modes:
  simulate  no threads, and a disk in memory; a seed replays exactly (the default)
  twice     runs each seed two times, and checks that it does
  threads   the same histories with the real threads
  sweep     a short history, once for each kind of fault at each of its disk operations
  kill      a real process on the real disk; a run is one SIGKILL
  cost      a long job without faults, whose bytes written and kept must stay within bounds
)";

struct Arguments {
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> seconds;
  std::optional<std::uint64_t> runs;
  std::string_view mode = "simulate";
};

std::optional<Arguments> Parse(std::span<char*> words) {
  Arguments arguments;
  const std::map<std::string_view, std::optional<std::uint64_t>*> numbers = {
      {"--seed", &arguments.seed}, {"--seconds", &arguments.seconds}, {"--runs", &arguments.runs}};
  for (; words.size() >= 2; words = words.subspan(2)) {
    const std::string_view flag = words[0];
    const std::string_view text = words[1];
    if (flag == "--mode") {
      arguments.mode = text;
      continue;
    }
    if (!numbers.contains(flag)) return std::nullopt;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, numbers.at(flag)->emplace());
    if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  }
  constexpr std::array<std::string_view, 6> kModes = {"simulate", "twice", "threads",
                                                      "sweep",    "kill",  "cost"};
  const bool valid = words.empty() && arguments.seed && std::ranges::count(kModes, arguments.mode);
  return valid ? std::optional(arguments) : std::nullopt;
}

// Ready for a signal handler, so that a crash prints it too.
std::array<char, 512> how_to_repeat;

void PrintHowToRepeat() {
  const std::string_view text = how_to_repeat.data();
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

void OnCrash(int signal) {
  PrintHowToRepeat();
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

class Runner {
 public:
  Runner(const Arguments& arguments, const std::string& directory)
      : arguments_(arguments), directory_(directory), killed_(*arguments.seed, directory) {}

  void Run(const char* program) {
    const auto start = std::chrono::steady_clock::now();
    const auto has_time = [&] {
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      return !arguments_.seconds || taken.count() < static_cast<double>(*arguments_.seconds);
    };
    const std::uint64_t runs = arguments_.runs.value_or(arguments_.seconds ? UINT64_MAX : 1);
    const bool kills = arguments_.mode == "kill";
    std::uint64_t run = 0;
    for (; run < runs && (run == 0 || has_time()); ++run) {
      const std::uint64_t seed = *arguments_.seed + (kills ? 0 : run);
      *fmt::format_to_n(how_to_repeat.data(), how_to_repeat.size() - 1,
                        "To repeat: {} --seed {} --mode {}{}\n", program, seed, arguments_.mode,
                        kills ? fmt::format(" --runs {}", run + 1) : "")
           .out = '\0';
      RunOne(seed);
    }
    fmt::print("{} runs, {} confirmed snapshots, {} restores", run, total_.snapshots,
               total_.restores);
    if (arguments_.mode == "cost") {
      fmt::print(", at most {:.2f} bytes written for one changed, and {:.2f} kept for one live",
                 total_.most_written, total_.most_kept);
    } else if (!kills) {
      fmt::print(", {} remote reads, {} evictions, {} faults, {} reported errors",
                 total_.remote_reads, total_.evictions, total_.faults, total_.errors);
    }
    fmt::print("; nothing lost or wrong\n");
  }

 private:
  void RunOne(std::uint64_t seed) {
    const std::string_view mode = arguments_.mode;
    if (mode == "kill") {
      total_.snapshots += killed_.RunAndKill();
      ++total_.restores;
      return;
    }
    Scenario scenario = {seed, directory_, mode == "threads", mode == "sweep"};
    const Tally first = Count(scenario);
    if (mode == "twice") Expect(Count(scenario).trace == first.trace, "the replay differs");
    for (std::uint64_t n = 0; mode == "sweep" && n < first.operations; ++n) {
      for (std::uint32_t kind = 0; kind < kFaultKinds; ++kind) {
        scenario.chosen = {static_cast<Fault>(kind), n};
        try {
          Count(scenario);
        } catch (const std::runtime_error& error) {
          throw Violation(fmt::format("fault {} at operation {}: {}", kind, n, error.what()));
        }
      }
    }
  }

  Tally Count(const Scenario& scenario) {
    const Tally tally =
        arguments_.mode == "cost" ? SimulateCosts(scenario.seed) : Simulate(scenario);
    total_.snapshots += tally.snapshots;
    total_.restores += tally.restores;
    total_.remote_reads += tally.remote_reads;
    total_.evictions += tally.evictions;
    total_.faults += tally.faults;
    total_.errors += tally.errors;
    total_.most_written = std::max(total_.most_written, tally.most_written);
    total_.most_kept = std::max(total_.most_kept, tally.most_kept);
    return tally;
  }

  Arguments arguments_;
  std::string directory_;
  KilledJob killed_;
  Tally total_;
};

int Main(std::span<char*> words) {
  const std::optional<Arguments> arguments = Parse(words.subspan(1));
  if (!arguments) {
    const bool asked = words.size() == 2 && std::string_view(words[1]) == "--help";
    fmt::print(asked ? stdout : stderr, "{}", kUsage);
    return asked ? 0 : 2;
  }
  // The simulator keeps only locks there, so memory is best.
  const bool in_memory = arguments->mode != "kill" && access("/dev/shm", W_OK) == 0;
  std::string directory =
      (in_memory ? "/dev/shm" : std::filesystem::temp_directory_path()) / "weir-stress-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) Try(SystemError("make", directory));
  for (const int signal : {SIGABRT, SIGSEGV, SIGFPE}) std::ignore = std::signal(signal, OnCrash);

  int code = 0;
  try {
    Runner(*arguments, directory).Run(words[0]);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "weir-stress: {}\n", error.what());
    PrintHowToRepeat();
    code = 1;
  }
  std::filesystem::remove_all(directory);
  return code;
}

}  // namespace
}  // namespace weir::stress

int main(int count, char** words) {
  try {
    return weir::stress::Main({words, static_cast<std::size_t>(count)});
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "weir-stress: %s\n", error.what());
    return 1;
  }
}
