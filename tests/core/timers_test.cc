#include "weir/timers.h"

#include <random>
#include <set>
#include <tuple>

#include "core/helpers.h"

namespace weir::test {
namespace {

TimerQueue QueueOf(Backend& backend, TimeDomain domain = kEvent) {
  return Must(TimerQueue::Declare(backend, {.name = domain == kEvent ? "e" : "p"}, domain));
}

std::vector<std::int64_t> FireAll(Backend& backend, std::int64_t clock,
                                  TimeDomain domain = kEvent) {
  std::vector<std::int64_t> times;
  backend.AdvanceClock(domain, clock);
  Must(QueueOf(backend, domain).Fire([&](std::int64_t time) {
    times.push_back(time);
    return Status();
  }));
  return times;
}

// Timer i is due at time i, and has a key of its own.
void RegisterMany(Backend& backend, std::int64_t begin, std::int64_t end) {
  const TimerQueue queue = QueueOf(backend);
  for (std::int64_t i = begin; i < end; ++i) {
    Must(backend.SetKey(Encoded(i)));
    Must(queue.Register(i));
  }
}

using Times = std::vector<std::int64_t>;

TEST(Timers, FireOnceInTheScopeThatRegisteredThem) {
  TestJob job;
  const auto value = Must(RawValueState::Declare(job[0], {.name = "v"}));
  const TimerQueue queue = QueueOf(job[0]);
  job.Enter("key", "window");
  ASSERT_OK(value.Put("mine"));
  ASSERT_OK(queue.Register(10));
  ASSERT_OK(job[0].Flush());
  ASSERT_OK(queue.Register(10));
  ASSERT_OK(QueueOf(job[0], kProcessing).Register(5));
  job.Enter("other");

  EXPECT_EQ(FireAll(job[0], 9), Times());
  job[0].AdvanceClock(kEvent, 10);
  EXPECT_EQ(Must(queue.Fire([&](std::int64_t) {
              EXPECT_EQ(Must(value.Get()), "mine");
              return Status();
            })),
            1U);
  EXPECT_EQ(Must(QueueOf(job[0], kProcessing).Peek())->time, 5);
  EXPECT_EQ(FireAll(job[0], 5, kProcessing), Times{5});
}

TEST(Timers, SetAndFiredBetweenTwoDrainsCostNoIo) {
  TestJob job;
  RegisterMany(job[0], 0, 1'000);
  EXPECT_EQ(FireAll(job[0], 1'000).size(), 1'000U);
  ASSERT_OK(job[0].Flush());
  EXPECT_EQ(job[0].metrics().bytes_drained + job[0].metrics().disk_reads, 0U);
}

TEST(Timers, DroppedOnesStayGoneWhenOthersFollow) {
  TestJob job;
  RegisterMany(job[0], 0, 10);
  ASSERT_OK(job[0].DropState("", "e"));
  RegisterMany(job[0], 3, 4);
  job.Restore(job.Snapshot(), 1);
  EXPECT_EQ(FireAll(job[0], 100), Times{3});
}

TEST(Timers, MayTakeTheNameOfADroppedStateThatIsStillInAFileAndGiveItBack) {
  TestJob job;
  const auto value = [&](const char* name) {
    Must(job[0].SetKey("k"));
    return Must(RawValueState::Declare(job[0], {.name = name}));
  };
  Must(value("other").Put(Noise(900, 1)));
  Must(value("e").Put("old"));
  Must(job[0].Flush());
  job[0].PauseCompaction(true);
  ASSERT_OK(job[0].DropState("", "e"));
  RegisterMany(job[0], 0, 100);
  job.Restore(job.Snapshot(), 1);
  EXPECT_EQ(FireAll(job[0], 49).size(), 50U);

  job[0].PauseCompaction(true);
  ASSERT_OK(job[0].DropState("", "e"));
  EXPECT_FALSE(Must(value("e").Get()));
  Must(value("e").Put("new"));
  job.Restore(job.Snapshot(), 1);
  EXPECT_EQ(Must(value("e").Get()), "new");
}

// Repeats are dropped by a cache, which must never outlast a deletion, a firing or a drop.
TEST(Timers, RepeatedAllTheTimeMatchASet) {
  for (const std::size_t memory : {std::size_t{1}, kMiB, 64 * kMiB}) {
    TestJob job(1, {.key_groups = 4, .memory = MemoryBudget(memory)});
    std::mt19937_64 random(memory);
    using Named = std::tuple<std::int64_t, std::string, std::string>;
    std::array<std::set<Named>, 2> models;
    std::array queues = {QueueOf(job[0], kEvent), QueueOf(job[0], kProcessing)};
    for (std::int64_t step = 0; step < 100'000; ++step) {
      const std::size_t which = random() % 2;
      const Named timer = {step / 1'000 + static_cast<std::int64_t>(random() % 8),
                           std::string(random() % 4 * 9, 'k'), std::string(random() % 3 * 9, 'k')};
      job.Enter(std::get<1>(timer), std::get<2>(timer));
      if (const auto roll = random() % 1'000; roll < 900) {
        Must(queues[which].Register(std::get<0>(timer)));
        models[which].insert(timer);
      } else if (roll < 970) {
        Must(queues[which].Delete(std::get<0>(timer)));
        models[which].erase(timer);
      } else if (roll < 998) {
        const std::optional<Timer> first = Must(queues[which].Pop());
        ASSERT_EQ(first.has_value(), !models[which].empty());
        if (!first) continue;
        ASSERT_EQ(first->time, std::get<0>(*models[which].begin()));
        ASSERT_TRUE(models[which].erase(Named(first->time, first->key, first->name_space)));
      } else if (roll == 998) {
        Must(job[0].Snapshot());
      } else if (random() % 8 == 0) {
        Must(job[0].DropState("", "e"));
        queues[0] = QueueOf(job[0]);
        models[0].clear();
      }
    }
    EXPECT_EQ(FireAll(job[0], INT64_MAX).size(), models[0].size());
    EXPECT_EQ(FireAll(job[0], INT64_MAX, kProcessing).size(), models[1].size());
  }
}

TEST(Timers, RegisteringThemAgainAddsNothingToASnapshot) {
  TestJob job;
  for (int round = 0; round < 2; ++round) RegisterMany(job[0], 0, 10);
  ASSERT_OK(job[0].Flush());
  const std::uint64_t drained = job[0].metrics().bytes_drained;
  RegisterMany(job[0], 0, 10);
  ASSERT_OK(job[0].Flush());
  EXPECT_EQ(job[0].metrics().bytes_drained, drained);
  EXPECT_EQ(FireAll(job[0], 10).size(), 10U);
}

TEST(Timers, FilesAndDescriptionsLevelOff) {
  TestJob job(1, {}, {.threads = false});
  std::size_t files[2] = {};
  std::size_t bytes[2] = {};
  for (std::int64_t round = 0; round < 2'000; ++round) {
    RegisterMany(job[0], 100 * round, 100 * round + 100);
    FireAll(job[0], 100 * round + 49);  // Half of them outlive the snapshot.
    const Cut cut = Must(Must(job[0].Snapshot()).Wait());
    files[round / 1'000] = std::max(files[round / 1'000], cut.files().size());
    bytes[round / 1'000] = std::max(bytes[round / 1'000], cut.description().size());
  }
  EXPECT_LE(files[1], 2U);
  EXPECT_LE(bytes[1], bytes[0] + bytes[0] / 4);
}

TEST(Timers, FiredOnesLeaveNothingToWadeThrough) {
  constexpr std::int64_t kTimers = 200'000;
  TestJob job(1, {.memory = MemoryBudget(8 * kMiB)});
  job[0].PauseCompaction(true);
  RegisterMany(job[0], 0, kTimers);
  RegisterMany(job[0], 9 * kTimers, 9 * kTimers + 1);
  ASSERT_OK(job[0].Flush());
  EXPECT_EQ(FireAll(job[0], kTimers - 1'000).size(), kTimers - 999U);

  job.Restore(job.Snapshot(), 1);
  const TimerQueue queue = QueueOf(job[0]);
  EXPECT_EQ(Must(queue.Peek())->time, kTimers - 999);
  const Metrics first = job[0].metrics();
  for (int i = 0; i < 100; ++i) ASSERT_OK(queue.Peek());
  EXPECT_EQ(first.rows_skipped, 0U);
  EXPECT_LE(first.disk_reads, 128U);
  EXPECT_EQ(job[0].metrics().disk_reads, first.disk_reads);
}

TEST(Timers, AnEmptyMapIgnoresItsClearedNeighbour) {
  TestJob job(1, {.key_groups = 1});
  job[0].PauseCompaction(true);
  auto map = Must(RawMapState::Declare(job[job.Enter("b")], {.name = "m"}));
  for (int i = 0; i < 20'000; ++i) Must(map.Put(Encoded(i), ""));
  ASSERT_OK(job[0].Flush());
  ASSERT_OK(map.Clear());

  job.Restore(job.Snapshot(), 1);
  map = Must(RawMapState::Declare(job[job.Enter("a")], {.name = "m"}));
  EXPECT_TRUE(KeysOf(map).empty());
  EXPECT_EQ(job[0].metrics().rows_skipped, 0U);
  job.Enter("b");
  EXPECT_TRUE(KeysOf(map).empty());
  const std::uint64_t reads = job[0].metrics().disk_reads;
  EXPECT_TRUE(KeysOf(map).empty());
  EXPECT_EQ(job[0].metrics().disk_reads, reads);
}

TEST(Timers, EachFiresOnceWhateverTheCallbackDoes) {
  // With so many groups and so little memory, a group loads only a few timers at a time.
  TestJob job(1, {.key_groups = 1'024, .key_hash = KeyHash::kHost, .memory = MemoryBudget(1)});
  const auto key_of = [](int i) { return std::string(i * 37 % 200, 'k') + std::to_string(i); };
  std::multiset<std::string> expected = {"early"};
  for (int i = 0; i < 100; ++i) {
    Must(job[0].SetKey(key_of(i), i % 2));
    Must(QueueOf(job[0]).Register(1'000));
    if (i != 91) expected.insert(key_of(i));
  }
  job.Restore(job.Snapshot(), 1);

  Backend& backend = job[0];
  const TimerQueue queue = QueueOf(backend);
  std::vector<std::string> fired;
  backend.AdvanceClock(kEvent, 1'000);
  Must(queue.Fire([&](std::int64_t) {
    fired.emplace_back(backend.key());
    if (fired.size() == 10) {
      Must(backend.SetKey("early", 0));
      Must(queue.Register(5));
      Must(backend.SetKey(key_of(91), 1));
      Must(queue.Delete(1'000));
    }
    return fired.size() % 10 == 0 ? backend.Flush() : Status();
  }));
  EXPECT_EQ(fired.at(10), "early");
  EXPECT_EQ(std::multiset(fired.begin(), fired.end()), expected);
}

TEST(Timers, ExtremeTimesFireInNumericOrder) {
  const Times times = {INT64_MIN, -1, 0, 1, INT64_MAX};
  TestJob job;
  for (const std::size_t i : {3, 0, 4, 2, 1}) {
    job.Enter(std::to_string(i));
    ASSERT_OK(QueueOf(job[0]).Register(times[i]));
  }
  const SavedSnapshot saved = job.Snapshot();
  EXPECT_EQ(FireAll(job[0], INT64_MAX), times);
  job.Restore(saved, 1);
  EXPECT_EQ(FireAll(job[0], INT64_MAX), times);
  job.Restore(job.Snapshot(), 1);
  EXPECT_EQ(FireAll(job[0], INT64_MAX), Times());
}

TEST(Timers, ABurstStopsOnItsBudgetAndTheRestSurvives) {
  constexpr std::int64_t kTimers = 200'000;
  TestJob job(1, {.memory = MemoryBudget(8 * kMiB)});
  RegisterMany(job[0], 0, kTimers);
  job[0].AdvanceClock(kEvent, kTimers);
  EXPECT_EQ(Must(QueueOf(job[0]).Fire([](auto) { return Status(); }, 1'000)), 1'000U);
  job.Restore(job.Snapshot(), 3);

  std::vector<int> fired(kTimers);
  for (std::uint32_t i = 0; i < 3; ++i) {
    const Times times = FireAll(job[i], kTimers);
    EXPECT_TRUE(std::ranges::is_sorted(times));
    for (const std::int64_t time : times) ++fired[time];
  }
  std::vector<int> expected(kTimers, 1);
  std::fill_n(expected.begin(), 1'000, 0);
  EXPECT_TRUE(fired == expected);
}

}  // namespace
}  // namespace weir::test
