// How backends divide one budget.

#include <random>
#include <thread>

#include "runtime/crowd.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

constexpr std::size_t kBudget = 16 * kMiB;
constexpr std::uint64_t kKeysInBudget = kBudget / (Counters::kValueBytes + 90);
constexpr Seams kNoThreads = {.threads = false};

// Each bumps a random one of its keys, in turns. Returns their misses in the last quarter.
std::vector<std::uint64_t> WorkInTurns(const Crowd& crowd, const std::vector<std::uint64_t>& keys) {
  constexpr std::uint64_t kRounds = 8 * kKeysInBudget;
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> misses(keys.size());
  for (std::uint64_t round = 0; round < kRounds; ++round) {
    if (round % 500 == 0) crowd.CatchUp();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const Counters& member = crowd.members[i];
      if (round == kRounds / 4 * 3) misses[i] = member.backend->metrics().disk_reads;
      if (keys[i] > 0) member.Bump(random() % keys[i]);
      if (round == kRounds - 1) misses[i] = member.backend->metrics().disk_reads - misses[i];
    }
  }
  return misses;
}

// How many are idle, whether they were opened first, and whether they have taken a snapshot.
using BesideIdleOnes = testing::TestWithParam<std::tuple<int, bool, bool>>;

TEST_P(BesideIdleOnes, ABusyBackendNeverReadsOrWaits) {
  const auto [idle, idle_first, snapshotted] = GetParam();
  Crowd crowd(kBudget, kNoThreads);
  const Counters* busy = idle_first ? nullptr : &crowd.Open();
  const std::uint64_t keys_each = 3 * kKeysInBudget / 2 / idle;
  for (int i = 0; i < idle; ++i) {
    const Counters& other = crowd.Open();
    other.BumpAll(keys_each);
    if (snapshotted) Must(Must(other.backend->Snapshot()).Wait());
    crowd.CatchUp();
  }
  if (busy == nullptr) busy = &crowd.Open();

  for (std::uint64_t event = 0; event < kKeysInBudget; ++event) {
    busy->Bump(event % (kKeysInBudget / 3));
    if (event % 500 == 0) crowd.CatchUp();
    ASSERT_LE(crowd.budget.used(), kBudget);
  }
  const Metrics metrics = busy->backend->metrics();
  EXPECT_EQ(metrics.disk_reads, 0U);
  EXPECT_EQ(metrics.stalls, 0U);
  // It drains a little at first, while the last of the others does not yet count as idle.
  EXPECT_LE(metrics.bytes_to_rocksdb, kBudget / 16);

  for (const Counters& other : crowd.members) {
    Seams::CheckInvariants(*other.backend);
    for (std::uint64_t key = 0; &other != busy && key < keys_each; key += 7) {
      ASSERT_EQ(other.Read(key), 1U);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Crowds, BesideIdleOnes,
                         testing::Combine(testing::Values(1, 23, 200), testing::Bool(),
                                          testing::Bool()));

TEST(Sharing, AnIdleBackendKeepsItsMemoryWhileNobodyNeedsIt) {
  Crowd crowd(kBudget, kNoThreads);
  const Counters& idle = crowd.Open();
  idle.BumpAll(kKeysInBudget / 3);
  const std::uint64_t held = idle.memory();
  crowd.Open();
  WorkInTurns(crowd, {0, kKeysInBudget / 5});
  EXPECT_EQ(idle.memory(), held);
}

TEST(Sharing, ASmallNeedIsMetAndALargeOneGetsTheRest) {
  Crowd crowd(kBudget, kNoThreads);
  const Counters& small = crowd.Open();
  const Counters& large = crowd.Open();
  const auto misses = WorkInTurns(crowd, {kKeysInBudget / 10, 2 * kKeysInBudget});
  EXPECT_LT(misses[0], misses[1] / 50);
  EXPECT_GT(large.memory(), kBudget * 6 / 10);
  EXPECT_LT(small.memory(), kBudget / 5);
}

TEST(Sharing, OneThatNeverComesBackToItsRowsYieldsToOneThatDoes) {
  Crowd crowd(kBudget, kNoThreads);
  const Counters& streaming = crowd.Open();
  const Counters& returning = crowd.Open();
  WorkInTurns(crowd, {UINT64_MAX, kKeysInBudget});
  EXPECT_GT(returning.memory(), 3 * streaming.memory());
  EXPECT_GT(streaming.memory(), 2 * MemoryBudget::kMinimumShare);  // Else its drains were tiny.
}

TEST(Sharing, EqualNeedsGetSimilarShares) {
  Crowd crowd(kBudget, kNoThreads);
  const Counters& first = crowd.Open();
  first.BumpAll(4 * kKeysInBudget);
  const Counters& late = crowd.Open();
  WorkInTurns(crowd, {4 * kKeysInBudget, 4 * kKeysInBudget});
  EXPECT_LT(first.memory(), 2 * late.memory());
  EXPECT_LT(late.memory(), 2 * first.memory());
}

// Others take all that the first one holds. One alone would leave the pool a little room.
void Displace(Crowd& crowd) {
  const Counters& greedy = crowd.Open();
  for (std::uint64_t key = 0; key < 2 * kKeysInBudget; ++key) {
    greedy.Bump(key);
    if (key % 500 == 0) crowd.CatchUp();
    if (key > kKeysInBudget && key % (kKeysInBudget / 16) == 0) crowd.Open().BumpAll(500);
  }
}

TEST(Sharing, AViewOutlastsTheLossOfAllOtherMemory) {
  for (const std::size_t size : {10, 5'000, 1'000'000}) {
    Crowd crowd(kBudget, kNoThreads);
    const Counters& idle = crowd.Open();
    idle.BumpAll(kKeysInBudget / 4);
    const RawMapState map = Must(RawMapState::Declare(*idle.backend, {.name = "m"}));
    Must(map.Put("lent", Noise(size, 1)));
    idle.BumpAll(kKeysInBudget / 4);
    const std::string_view view = *Must(map.Get("lent"));

    Displace(crowd);
    EXPECT_LT(idle.memory(), size + MemoryBudget::kMinimumShare);
    ASSERT_OK(map.Put("copy", view));
    EXPECT_EQ(Must(map.Get("copy")), Noise(size, 1));
  }
}

TEST(Sharing, AnIdleBackendGivesUpItsTimersAndLosesNone) {
  constexpr int kTimers = 100'000;
  Crowd crowd(kBudget, kNoThreads);
  Backend& idle = *crowd.Open().backend;
  const TimerQueue timers = Must(TimerQueue::Declare(idle, {.name = "t"}, kEvent));
  for (int time = 0; time < kTimers; ++time) {
    Must(idle.SetKey(Encoded(time)));
    Must(timers.Register(time));
  }
  const Timer first = *Must(timers.Peek());

  Displace(crowd);
  EXPECT_LT(idle.metrics().memory_bytes, MemoryBudget::kMinimumShare);
  EXPECT_EQ(first.key, Encoded(0));
  for (int time = 0; time < kTimers; ++time) ASSERT_EQ(Must(timers.Pop())->time, time);
  EXPECT_FALSE(Must(timers.Pop()));
}

TEST(Sharing, WritersThatSleepAndCloseOnTheirOwnThreadsLoseNothing) {
  constexpr int kWriters = 4;
  constexpr std::uint64_t kKeys = 4'000;
  const MemoryBudget budget(2 * kMiB);
  std::vector<std::jthread> writers;
  writers.reserve(kWriters);
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      std::mt19937_64 random(writer);
      for (int life = 0; life < 3; ++life) {
        TestJob job(1, {.memory = budget});
        const auto map = Must(RawMapState::Declare(job[0], {.name = "m"}));
        std::vector<std::string> model(kKeys);
        for (int step = 0; step < 10'000; ++step) {
          const std::uint64_t key = random() % kKeys;
          job.Enter(Encoded(key % 50));
          const std::optional<std::string_view> view = Must(map.Get(Encoded(key)));
          if (random() % 1'000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
          ASSERT_EQ(view.value_or(""), model[key]);
          Must(map.Put(Encoded(key),
                       model[key] = std::string(1 + random() % 600, static_cast<char>(step))));
        }
      }
    });
  }
}

}  // namespace
}  // namespace weir::test
