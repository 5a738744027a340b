// Bytes kept follow bytes live.

#include "cost/metered_job.h"

namespace weir::test {
namespace {

// Whether the large values share the counters' state.
using LargeValuesThatAreCleared = testing::TestWithParam<bool>;

TEST_P(LargeValuesThatAreCleared, LeaveTheDisk) {
  constexpr std::uint64_t kCounters = 10'000;
  MeteredJob job(16 * kMiB);
  const RawValueState counters = job.Value("counters");
  const RawValueState large = job.Value(GetParam() ? "counters" : "large");
  for (std::uint64_t key = 0; key < kCounters + 200; ++key) {
    job.SetKey(key);
    Must(key < kCounters ? counters.Put(Encoded(key)) : large.Put(Random(100'000, key)));
  }
  Must(job->Compact());
  for (std::uint64_t key = kCounters + 2; key < kCounters + 200; ++key) {
    job.SetKey(key);
    Must(large.Clear());
  }
  job.Snapshot();
  const std::uint64_t kept = job.Snapshot();
  Must(job->Compact());
  EXPECT_LE(kept, 2 * job.metrics().disk_bytes);
  job.SetKey(kCounters + 1);
  EXPECT_EQ(Must(large.Get()), Random(100'000, kCounters + 1));
}

INSTANTIATE_TEST_SUITE_P(InOneState, LargeValuesThatAreCleared, testing::Bool());

// The size of a value, and the percentage that is overwritten between snapshots.
using Overwrites = testing::TestWithParam<std::tuple<std::size_t, int>>;

TEST_P(Overwrites, KeepSnapshotsNearTheLiveSizeAndCostFewRewrites) {
  const auto [size, percent] = GetParam();
  const std::uint64_t keys = 2'000'000 / size;
  constexpr int kSnapshots = 40;
  MeteredJob job(64 * kMiB, {}, {.max_file_bytes = kMiB / 8});
  const RawValueState state = job.Value("v");
  const auto put = [&](std::uint64_t key, std::uint64_t version) {
    job.SetKey(key);
    Must(state.Put(Random(size, version)));
  };
  for (std::uint64_t key = 0; key < keys; ++key) put(key, ~key);
  const std::uint64_t live = job.Snapshot();

  std::uint64_t sum = 0;
  for (std::uint64_t round = 0, event = 0; round < kSnapshots; ++round) {
    for (std::uint64_t i = 0; i < keys * percent / 100; ++i, ++event) {
      put(percent == 100 ? i : Mixed(event) % keys, event);
    }
    sum += job.Snapshot();
    EXPECT_LE(job.metrics().disk_bytes, 2 * live);
  }
  EXPECT_LE(sum / kSnapshots, 5 * live / 2);
  EXPECT_LE(job.metrics().bytes_compacted, (percent == 100 ? 0 : 2) * job.metrics().bytes_drained);
}

INSTANTIATE_TEST_SUITE_P(Shapes, Overwrites,
                         testing::Combine(testing::Values(100, 2'000),
                                          testing::Values(5, 30, 100)));

TEST(AJobWithOneSnapshotInEachRun, StillLosesItsGarbage) {
  constexpr std::uint64_t kKeys = 2'000;
  MeteredJob job(16 * kMiB);
  for (std::uint64_t run = 0; run < 20; ++run) {
    while (Seams::StepCompaction(*job)) {
    }
    for (std::uint64_t key = 0; key < kKeys; ++key) {
      job.SetKey(key);
      Must(job.Value("v").Put(Random(200, run * kKeys + key)));
    }
    job.Restart();
    ASSERT_LE(job.metrics().disk_bytes, 4 * kKeys * 230) << run;
  }
}

using InAMap = testing::TestWithParam<bool>;

TEST_P(InAMap, EntriesThatExpireUnreadLeaveMemoryAndNeverReachTheDisk) {
  constexpr std::int64_t kLife = 5'000;
  MeteredJob job(32 * kMiB);
  const Ttl ttl = {.duration = kLife, .domain = kEvent};
  const auto value = Must(RawValueState::Declare(*job, {.name = "value", .ttl = ttl}));
  const auto map = Must(RawMapState::Declare(*job, {.name = "map", .ttl = ttl}));
  const std::int64_t end = 100 * kLife;
  for (std::int64_t time = 0; time < end; ++time) {
    job->AdvanceClock(kEvent, time);
    job.SetKey(time);
    Must(GetParam() ? map.Put("entry", Random(100, time)) : value.Put(Random(100, time)));
  }
  EXPECT_EQ(job.written(), 0U);
  EXPECT_LE(job.metrics().memory_bytes, 8 * kMiB);
  for (std::int64_t time = end - kLife + 1; time < end; ++time) {
    job.SetKey(time);
    ASSERT_EQ(Must(GetParam() ? map.Get("entry") : value.Get()), Random(100, time));
  }
}

INSTANTIATE_TEST_SUITE_P(OrNot, InAMap, testing::Bool());

TEST(RunsThatDieTogether, AreCollectedTogether) {
  constexpr std::uint64_t kRuns = 6;
  MeteredJob job(16 * kMiB);
  const RawListState list = job.List("l");
  for (std::uint64_t run = 0; run <= kRuns; ++run) {
    for (std::uint64_t key = 0; key < 500; ++key) {
      job.SetKey(key);
      Must(run < kRuns ? list.Append(Random(2'000, run * 500 + key)) : list.Clear());
    }
    job.Snapshot();
  }
  EXPECT_EQ(job.metrics().disk_bytes, 0U);
  EXPECT_LE(job.metrics().compactions, 2U);  // The elements, and then the clears.
}

TEST(Timers, RegisteredAgainAndAgainAreKeptAFewTimesAtMost) {
  constexpr std::uint64_t kKeys = 20'000;
  MeteredJob job(8 * kMiB);
  const TimerQueue timers = job.Timers();
  for (std::uint64_t event = 0; event < 40 * kKeys; ++event) {
    job.SetKey(Mixed(event) % kKeys);
    Must(timers.Register(1'000));
    if ((event + 1) % kKeys != 0) continue;
    job.Snapshot();
    ASSERT_LE(job.metrics().disk_rows, 3 * kKeys);
  }
  job->AdvanceClock(kEvent, 1'000);
  EXPECT_EQ(Must(timers.Fire([](std::int64_t) { return Status(); })), kKeys);
}

TEST(ACounter, TakesUnderFiftyBytesOfMemory) {
  MeteredJob job(256 * kMiB);
  const RawValueState counter = job.Value("v");
  for (std::uint64_t key = 1; key <= 600'000; ++key) {
    job.SetKey(key);
    Must(counter.Put(Encoded(key)));
    if (key < 400'000 || key % 50'000 != 0) continue;
    job.Snapshot();
    EXPECT_LT(job.metrics().memory_bytes, 50 * key + 2 * kMiB);  // And one open segment.
  }
}

}  // namespace
}  // namespace weir::test
