#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <string>
#include <thread>

#include "support/assertions.h"
#include "support/files.h"
#include "support/sanitizers.h"
#include "weir/backend.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/repository.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

std::ptrdiff_t CountFiles(const std::string& directory) {
  return std::distance(std::filesystem::directory_iterator(directory), {});
}

// The kernel may still list a thread that has just been joined.
bool SettlesAt(const std::string& directory, std::ptrdiff_t count) {
  for (int tries = 0; tries < 1000 && CountFiles(directory) > count; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return CountFiles(directory) <= count;
}

std::size_t HeapBytes() {
#if __GLIBC_PREREQ(2, 33)
  const struct mallinfo2 heap = mallinfo2();
#else
  const struct mallinfo heap = mallinfo();
#endif
  return heap.uordblks + heap.hblkhd;
}

class Lifetime : public ::testing::Test {
 protected:
  static RawMapState Fill(Backend& backend) {
    const RawMapState map = Must(RawMapState::Declare(backend, {.name = "map"}));
    Must(backend.SetKey("k"));
    for (int i = 0; i < 100; ++i) Must(map.Put(std::to_string(i), std::string(200, 'v')));
    return map;
  }

  void FailToOpen(const RestoreSource& source) {
    EXPECT_ERROR(Backend::Open(options), kAlreadyExists);
    BackendOptions other = options;
    other.directory = directory / "other";
    RestoreSource broken = source;
    broken.fetch = [](auto) { return Status(StatusCode::kIoError, "the store is down"); };
    EXPECT_ERROR(Backend::Restore(other, broken), kIoError, "the store is down");
    other.key_groups = 64;
    EXPECT_ERROR(Backend::Restore(other, source), kIncompatible);
  }

  // One life of a backend, which ends in one of five ways.
  void Live(int round, const RestoreSource& source) {
    const auto backend =
        Must(round % 3 == 0 ? Backend::Restore(options, source) : Backend::Open(options));
    const RawMapState map = Fill(*backend);
    EXPECT_EQ(backend->metrics().states.at(0).written, 100U);
    if (round % 5 == 1) {
      FailToOpen(source);
    } else if (round % 5 == 2) {
      const Repository repository = Must(Repository::Open(directory / "uploads"));
      const PendingSnapshot pending = Must(repository.Begin({"default"}));
      const PendingCut cut = Must(backend->Snapshot());
      if (round % 2 == 0) Must(cut.Wait());  // Else it may still be draining.
      pending.Add(cut);
      backend->Close();
    } else if (round % 5 == 3) {
      EXPECT_ERROR(map.ForEach([&](auto, auto) { return backend->Close(), true; }), kCancelled);
    } else if (round % 5 == 4) {
      EntryCursor entries = Must(Must(backend->Snapshot()).Wait()).Entries();
      Must(entries.Next());
      backend->Close();
      EXPECT_NE(Must(entries.Next()), nullptr);
    }
  }

  TempDir directory;
  MemoryBudget budget{1 << 20};
  BackendOptions options{.directory = directory / "work", .memory = budget};
};

TEST_F(Lifetime, AThousandBackendsLeaveNothingBehind) {
  {
    const auto backend = Must(Backend::Open(options));
    Fill(*backend);
    const PendingSnapshot pending =
        Must(Must(Repository::Open(directory / "first")).Begin({"default"}));
    pending.Add(Must(backend->Snapshot()));
    Must(pending.Publish());
  }
  const RestoreSource source = Must(Must(Snapshot::Load(directory / "first")).Source("default"));
  const auto live = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Live(round, source);
      std::filesystem::remove_all(directory / "uploads");
    }
  };

  live(30);  // The libraries set themselves up once.
  const std::ptrdiff_t threads = CountFiles("/proc/self/task");
  const std::ptrdiff_t descriptors = CountFiles("/proc/self/fd");
  // The budget's cache keeps blocks of closed backends until it needs the room.
  const std::size_t heap = HeapBytes() - budget.used();
  live(1000);
  // The budget starts its threads as they are needed, and malloc has a cache for each.
  constexpr std::ptrdiff_t kMostThreadsOfABudget = 16;
  EXPECT_TRUE(SettlesAt("/proc/self/task", 1 + kMostThreadsOfABudget));
  const auto new_threads = std::max<std::ptrdiff_t>(0, CountFiles("/proc/self/task") - threads);
  EXPECT_EQ(CountFiles("/proc/self/fd"), descriptors);
  if (!kSanitized) {  // A sanitizer has a heap of its own, and finds leaks itself.
    EXPECT_LE(HeapBytes() - budget.used(), heap + (1 + new_threads) * (64 << 10));
  }
  EXPECT_EQ(CountFiles(options.directory), 0);
  EXPECT_LE(budget.used(), budget.capacity() / 2);
}

TEST_F(Lifetime, UseAfterCloseIsAnError) {
  const auto backend = Must(Backend::Open(options));
  const RawMapState map = Fill(*backend);
  const auto value = Must(RawValueState::Declare(*backend, {.name = "value"}));
  const auto list = Must(RawListState::Declare(*backend, {.name = "list"}));
  const auto timers = Must(TimerQueue::Declare(*backend, {.name = "t"}, TimeDomain::kEventTime));
  const auto parts =
      Must(OperatorListState::Declare(*backend, {.name = "p"}, Redistribution::kSplit));
  const auto rules = Must(BroadcastState::Declare(*backend, {.name = "rules"}));
  backend->Close();
  backend->Close();
  backend->PauseCompaction(true);
  EXPECT_EQ(backend->metrics().memory_bytes, 0U);

  const auto visit = [](auto...) { return true; };
  for (const Status& status : {value.Get().status(),
                               value.Put("v"),
                               value.Clear(),
                               list.Append("e"),
                               list.ForEach(visit),
                               list.Clear(),
                               map.Get("1").status(),
                               map.Put("1", "v"),
                               map.Remove("1"),
                               map.ForEach(visit),
                               map.Clear(),
                               timers.Register(1),
                               timers.Delete(1),
                               timers.Peek().status(),
                               timers.Pop().status(),
                               timers.Fire([](auto) { return Status(); }).status(),
                               parts.Get().status(),
                               parts.Append("e"),
                               parts.Clear(),
                               rules.Get("k").status(),
                               rules.Put("k", "v"),
                               rules.ForEach(visit),
                               backend->Snapshot().status(),
                               backend->Flush(),
                               backend->Compact(),
                               backend->ForEachKey("", "map", visit),
                               backend->DropState("", "map"),
                               RawValueState::Declare(*backend, {.name = "new"}).status()}) {
    EXPECT_ERROR(status, kCancelled, "closed");
  }
}

}  // namespace
}  // namespace weir::test
