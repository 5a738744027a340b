#include "stress/kills.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <thread>

#include "backend/seams.h"
#include "base/hash.h"
#include "snapshot/repository/seams.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/timers.h"

namespace weir::stress {
namespace {

constexpr std::uint32_t kKeyGroups = 16;

struct Event {
  Event(std::uint64_t seed, std::uint64_t position)
      : hash(Hash64(fmt::format("{} {}", seed, position))),
        key(std::to_string(hash % 300)),
        state(std::array{"value", "list", "timers"}[hash / 300 % 3]),
        removes(hash / 900 % 4 == 0),
        time(static_cast<std::int64_t>(hash / 3600 % 3)),
        text(std::to_string(position) + std::string(hash >> 56, '.')) {}

  void ApplyTo(KilledJob::Contents& contents) const {
    std::vector<std::string>& items = contents[{state, key}];
    if (state == "timers") {
      std::erase(items, std::to_string(time));
    } else if (removes || state == "value") {
      items.clear();
    }
    if (!removes) items.push_back(state == "timers" ? std::to_string(time) : text);
    if (state == "timers") std::ranges::sort(items);
    if (items.empty()) contents.erase({state, key});
  }

  Status ApplyTo(Backend& backend) const {
    WEIR_RETURN_IF_ERROR(backend.SetKey(key));
    if (state == "value") {
      const auto value = Try(RawValueState::Declare(backend, {.name = state}));
      return removes ? value.Clear() : value.Put(text);
    }
    if (state == "list") {
      const auto list = Try(RawListState::Declare(backend, {.name = state}));
      return removes ? list.Clear() : list.Append(text);
    }
    const auto timers = Try(TimerQueue::Declare(backend, {.name = state}, TimeDomain::kEventTime));
    return removes ? timers.Delete(time) : timers.Register(time);
  }

  std::uint64_t hash;
  std::string key;
  std::string state;
  bool removes;
  std::int64_t time;
  std::string text;
};

// The job's instances, from the newest snapshot if there is one.
struct Resumed {
  Resumed(const std::string& directory, std::uint32_t parallelism, bool threads) {
    Result<Snapshot> newest = RepositorySeams{.threads = threads}.Load(directory + "/root");
    if (newest.status().code() != StatusCode::kNotFound) snapshot = Try(std::move(newest));
    const RestoreSource source = snapshot ? Try(snapshot->Source("default")) : RestoreSource();
    BackendOptions options = {
        .directory = directory + "/work", .parallelism = parallelism, .key_groups = kKeyGroups};
    for (; options.instance < parallelism; ++options.instance) {
      backends.push_back(
          Try(Seams{.threads = threads}.Open(options, snapshot ? &source : nullptr)));
    }
    if (snapshot) position = std::stoull(Try(Positions().Get()).at(0));
  }

  OperatorListState Positions() const {
    return Try(
        OperatorListState::Declare(*backends[0], {.name = "position"}, Redistribution::kSplit));
  }

  std::optional<Snapshot> snapshot;
  std::vector<std::unique_ptr<Backend>> backends;
  std::uint64_t position = 0;
};

// Writes 0 to `report` when it starts, and then the id of each snapshot that it has confirmed.
[[noreturn]] void RunJob(const std::string& directory, std::uint64_t seed, Random random,
                         int report) {
  const auto send = [&](SnapshotId id) {
    Expect(write(report, &id, sizeof id) == sizeof id, "the parent has gone");
  };
  send(0);
  const std::uint32_t parallelism = 1 + random.Below(4);
  Resumed job(directory, parallelism, /*threads=*/true);
  const Repository repository = Try(Repository::Open(directory + "/root", {.retain = 1}));
  if (job.snapshot) Try(repository.Claim(*job.snapshot));
  std::deque<PendingSnapshot> running;
  while (true) {
    for (std::uint32_t i = random.Below(300); i > 0; --i) {
      const Event event(seed, job.position++);
      const KeyGroup group = Xxh3KeyGroup(event.key, kKeyGroups);
      Try(event.ApplyTo(*job.backends[InstanceOfGroup(group, parallelism, kKeyGroups)]));
    }
    Try(job.Positions().Clear());
    Try(job.Positions().Append(std::to_string(job.position)));
    running.push_back(Try(repository.Begin({"default"})));
    for (const auto& backend : job.backends) running.back().Add(Try(backend->Snapshot()));
    for (const std::size_t overlap = random.Below(2); running.size() > overlap;
         running.pop_front()) {
      send(Try(running.front().Publish()).id);
    }
  }
}

}  // namespace

KilledJob::KilledJob(std::uint64_t seed, std::string directory)
    : seed_(seed), directory_(std::move(directory)), random_(seed) {}

std::uint64_t KilledJob::RunAndKill() {
  const Random childs_random(random_.Next());
  std::array<int, 2> pipe_ends{};
  Expect(pipe(pipe_ends.data()) == 0, "cannot make a pipe");
  const pid_t child = fork();
  Expect(child >= 0, "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(pipe_ends[0]);
    try {
      RunJob(directory_, seed_, childs_random, pipe_ends[1]);
    } catch (const std::exception& error) {
      fmt::print(stderr, "the job failed: {}\n", error.what());
      _exit(1);
    }
  }
  close(pipe_ends[1]);

  // Counting reports, and not only time, spreads the kills alike on a busy machine.
  const std::uint64_t reports_before_kill = 1 + random_.Below(4);
  const std::chrono::microseconds delay(random_.Below(4000));
  std::uint64_t reports = 0;
  for (SnapshotId id = 0; read(pipe_ends[0], &id, sizeof id) == sizeof id;) {
    newest_confirmed_ = std::max(newest_confirmed_, id);
    if (++reports != reports_before_kill) continue;
    std::this_thread::sleep_for(delay);
    kill(child, SIGKILL);
  }
  close(pipe_ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  Expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the job ended by itself");
  Check();
  return reports - 1;
}

// Uses no thread, so that the next fork() is safe.
void KilledJob::Check() {
  if (random_.OneIn(3)) {
    const RepositorySeams seams = {.threads = false};
    Try(Try(seams.Open(directory_ + "/root", {.grace_period = {}})).Collect());
  }
  const Resumed job(directory_, 1 + random_.Below(4), /*threads=*/false);
  Expect((job.snapshot ? job.snapshot->info().id : 0) >= newest_confirmed_ &&
             job.position >= position_,
         "snapshot {} is lost", newest_confirmed_);
  for (; position_ < job.position; ++position_) Event(seed_, position_).ApplyTo(expected_);

  Contents actual;
  for (const auto& backend : job.backends) {
    EntryCursor entries = Try(Try(backend->Snapshot()).Wait()).Entries();
    while (const StateEntry* entry = Try(entries.Next())) {
      const std::string& state = entry->state->name;
      actual[{state, std::string(entry->key)}].push_back(
          state == "timers" ? std::to_string(entry->time) : std::string(entry->value));
    }
  }
  Expect(actual == expected_, "the state at position {} differs from the model", position_);
}

}  // namespace weir::stress
