// What a read costs does not grow with the state, or with its age.

#include <map>
#include <utility>

#include "cost/metered_job.h"

namespace weir::test {
namespace {

TEST(AMapAsAQueue, NeverStepsOverWhatItHasRemovedAfterARestore) {
  for (const bool backwards : {false, true}) {
    MeteredJob job(8 * kMiB);
    job.SetKey(1);
    Must(job.Map("queue").Put("x", "y"));
    job.Restart();

    const RawMapState queue = job.Map("queue");
    const std::string zero = Encoded(std::uint64_t{0});
    job.SetKey(2);
    for (std::uint64_t time = 0; time < 10'000; ++time) {
      Must(queue.Put(Encoded(time + 100), Random(32, time)));
      std::uint64_t due = 0;
      const auto emit = [&](std::string_view key, std::string_view) {
        Must(queue.Remove(key));
        return ++due > 0;
      };
      const std::string end = Encoded(backwards ? UINT64_MAX : time + 1);
      Must(backwards ? queue.ForEachBackwards(zero, end, emit) : queue.ForEach(zero, end, emit));
      ASSERT_EQ(due, backwards || time >= 100 ? 1U : 0U);
      if (time % 500 == 499) job.Snapshot();
    }
    EXPECT_LE(job.metrics().disk_reads, 2U);
    EXPECT_EQ(job.metrics().rows_skipped, 0U);
  }
}

// File reads for each look-up of an absent key, among 200,000 values or entries of ten maps.
double ReadsPerMiss(bool in_maps) {
  constexpr std::uint64_t kRows = 200'000;
  MeteredJob job(4 * kMiB);
  const RawValueState value = job.Value("v");
  const RawMapState map = job.Map("m");
  for (std::uint64_t row = 0; row < kRows; ++row) {
    job.SetKey(in_maps ? row % 10 : row);
    Must(in_maps ? map.Put(Random(8, row), "12345678") : value.Put("12345678"));
  }
  Must(job->Flush());
  const std::uint64_t before = job.file_reads();
  for (std::uint64_t row = kRows; row < kRows + 20'000; ++row) {
    job.SetKey(in_maps ? row % 10 : row);
    EXPECT_FALSE(Must(in_maps ? map.Get(Random(8, row)) : value.Get()));
  }
  return static_cast<double>(job.file_reads() - before) / 20'000;
}

// In files that were written with this much memory.
std::uint64_t BytesPerLookUp(std::size_t memory) {
  constexpr std::uint64_t kRows = 200'000;
  constexpr std::uint64_t kLookUps = 5'000;
  MeteredJob job(memory);
  const RawValueState written = job.Value("v");
  for (std::uint64_t row = 0; row < kRows; ++row) {
    job.SetKey(row);
    Must(written.Put(Random(100, row)));
  }
  Must(job->Flush());
  job.Restart();
  const RawValueState value = job.Value("v");
  const std::uint64_t before = job.bytes_read();
  for (std::uint64_t row = 0; row < kRows; row += kRows / kLookUps) {
    job.SetKey(row);
    EXPECT_TRUE(Must(value.Get()));
  }
  return (job.bytes_read() - before) / kLookUps;
}

TEST(ALookUp, ReadsLessWhereStateHasOutgrownMemory) {
  EXPECT_LT(BytesPerLookUp(4 * kMiB), BytesPerLookUp(128 * kMiB) * 3 / 4);
}

TEST(AMiss, InALargeMapIsAnsweredByFiltersAsThatOfAValueIs) {
  EXPECT_LT(ReadsPerMiss(false), 0.15);
  EXPECT_LT(ReadsPerMiss(true), 0.15);
}

TEST(FiltersThatOutgrowTheBudget, CostALookUpTwoReadsAtMost) {
  constexpr std::uint64_t kKeys = 1'500'000;
  constexpr std::uint64_t kLookUps = 20'000;
  MeteredJob job(kMiB);
  const RawValueState state = job.Value("v");
  for (std::uint64_t key = 0; key < kKeys; ++key) {
    job.SetKey(Mixed(key));
    Must(state.Put(Encoded(key)));
    if (key % 5'000 == 0) Must(job->Flush());
  }
  Must(job->Flush());
  const std::uint64_t before = job.file_reads();
  for (std::uint64_t i = 0; i < kLookUps; ++i) {
    const std::uint64_t key = Mixed(~i) % (2 * kKeys);
    job.SetKey(Mixed(key));
    ASSERT_EQ(Must(state.Get()).has_value(), key < kKeys);
  }
  EXPECT_LE(job.file_reads() - before, 2 * kLookUps);
  EXPECT_LE(job.budget.used(), kMiB);
}

// File reads to fire a tenth of the timers, which memory cannot hold.
std::uint64_t ReadsToFire(std::uint32_t groups) {
  constexpr std::uint64_t kTimers = 300'000;
  MeteredJob job(4 * kMiB, {.key_groups = groups});
  const TimerQueue timers = job.Timers();
  for (std::uint64_t key = 0; key < kTimers; ++key) {
    job.SetKey(key);
    Must(timers.Register(static_cast<std::int64_t>(Mixed(key) >> 34)));
    if ((key + 1) % 5'000 == 0) job.Snapshot();
  }
  const std::uint64_t before = job.file_reads();
  job->AdvanceClock(kEvent, INT64_MAX);
  EXPECT_EQ(Must(timers.Fire([](std::int64_t) { return Status(); }, kTimers / 10)), kTimers / 10);
  return job.file_reads() - before;
}

TEST(SpilledTimers, CostLittleMoreInThousandsOfGroups) {
  EXPECT_LE(ReadsToFire(4'096), 3 * ReadsToFire(128));
}

TEST(AWindowOfLargeRecords, IsReadInLongStretchesWhenItFires) {
  constexpr std::uint64_t kKeys = 3'000;
  constexpr std::uint64_t kRounds = 10;
  MeteredJob job(16 * kMiB);
  const RawListState list = job.List("l");
  const TimerQueue timers = job.Timers();
  // Every other one compresses.
  const auto record = [](std::uint64_t number) {
    return number % 2 == 0 ? Random(1'100, number) : Random(600, number) + std::string(500, 'x');
  };
  std::map<std::string, std::uint64_t, std::less<>> numbers;
  for (std::uint64_t round = 0; round < kRounds; ++round) {
    for (std::uint64_t key = 0; key < kKeys; ++key) {
      job.SetKey(key);
      numbers[Encoded(key)] = key;
      Must(list.Append(record(round * kKeys + key)));
      Must(timers.Register(1));
    }
    job.Snapshot();
  }

  const std::uint64_t before = job.file_reads();
  job->AdvanceClock(kEvent, 1);
  std::uint64_t seen = 0;
  Must(timers.Fire([&](std::int64_t) {
    std::uint64_t number = numbers.find(job->key())->second;
    Must(list.ForEach([&](std::string_view element) {
      seen += element == record(std::exchange(number, number + kKeys)) ? 1 : 0;
      return true;
    }));
    return list.Clear();
  }));
  EXPECT_EQ(seen, kKeys * kRounds);
  EXPECT_LE(job.file_reads() - before, seen / 8);
  EXPECT_LE(job.budget.used(), 16 * kMiB);
}

TEST(AWriteThatIsComparedOnlyInMemory, ReadsNoFile) {
  MeteredJob job(8 * kMiB);
  job.SetKey(1);
  Must(job.Value("v").Put("same"));
  job.Restart();
  const RawValueState state = job.Value("v");
  const RawWriteFilter filter = {.skip_equal_bytes = true, .only_in_memory = true};
  const std::uint64_t before = job.file_reads();
  job.SetKey(1);
  EXPECT_EQ(Must(state.Put("same", filter)), WriteOutcome::kWritten);
  EXPECT_EQ(Must(state.Put("same", filter)), WriteOutcome::kUnchanged);
  EXPECT_EQ(job.file_reads(), before);
}

TEST(AMapsPutIfChanged, IsCountedAndWritesOnlyChanges) {
  MeteredJob job(8 * kMiB);
  const RawMapState map = job.Map("m");
  job.SetKey(1);
  const auto put_all = [&](std::uint64_t seed) {
    for (std::uint64_t size = 0; size < 1000; ++size) {
      Must(map.PutIfChanged(Encoded(size), Random(size, size % 10 == 9 ? seed : 0)));
    }
  };
  put_all(1);
  job.Snapshot();
  const Metrics before = job.metrics();
  put_all(2);
  const Metrics after = job.metrics();
  EXPECT_EQ(after.states[0].written, 1100U);
  EXPECT_EQ(after.states[0].skipped_unchanged, 900U);
  EXPECT_EQ(before.bytes_accepted, before.bytes_offered);
  job.Snapshot();
  EXPECT_LT(job.metrics().bytes_to_rocksdb - before.bytes_to_rocksdb, before.bytes_to_rocksdb / 5);
}

}  // namespace
}  // namespace weir::test
