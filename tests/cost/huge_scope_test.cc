// One key's map or list, as large as a whole store.

#include <map>
#include <random>

#include "cost/metered_job.h"

namespace weir::test {
namespace {

TEST(AMapUnderALongKey, StaysWithinTheBudget) {
  constexpr std::uint64_t kEntries = 20'000;
  MeteredJob job(2 * kMiB);
  const RawMapState map = job.Map("m");
  Must(job->SetKey(Random(4'000, 1)));
  for (std::uint64_t entry = 0; entry < kEntries; ++entry) {
    Must(map.Put(Encoded(Mixed(entry)), Random(100, entry)));
  }
  Must(job->Flush());
  std::uint64_t seen = 0;
  ASSERT_OK(map.ForEach([&](auto, auto) { return ++seen > 0 && job.budget.used() <= 2 * kMiB; }));
  EXPECT_EQ(seen, kEntries);
  EXPECT_LE(job.metrics().disk_bytes, 2 * 108 * kEntries);
}

// Whether it is a map, and how much memory there is for its 10 MB.
using Clearing = testing::TestWithParam<std::tuple<bool, std::size_t>>;

TEST_P(Clearing, ReadsNothingWritesOneRowAndThenFreesTheDisk) {
  const auto [is_map, memory] = GetParam();
  MeteredJob job(memory);
  const RawMapState map = job.Map("m");
  const RawListState list = job.List("l");
  const auto add = [&](std::uint64_t number) {
    Must(is_map ? map.Put(Encoded(number), Random(100, number)) : list.Append(Random(100, number)));
  };
  job.SetKey(1);
  for (std::uint64_t number = 0; number < 100'000; ++number) add(number);
  job.Snapshot();

  const Metrics before = job.metrics();
  const std::uint64_t reads = job.file_reads();
  Must(is_map ? map.Clear() : list.Clear());
  EXPECT_FALSE(Must(map.Get(Encoded(std::uint64_t{5}))));
  add(7);
  EXPECT_EQ((is_map ? KeysOf(map) : ElementsOf(list)).size(), 1U);
  EXPECT_EQ(job.file_reads(), reads);
  Seams::CheckInvariants(*job);

  job.Snapshot();
  EXPECT_LE(job.metrics().bytes_to_rocksdb - before.bytes_to_rocksdb, 200U);
  EXPECT_LE(job.metrics().disk_bytes, 10'000U);
  job.Restart();
  job.SetKey(1);
  EXPECT_EQ((is_map ? KeysOf(job.Map("m")) : ElementsOf(job.List("l"))).size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Scopes, Clearing,
                         testing::Combine(testing::Bool(), testing::Values(kMiB, 64 * kMiB)));

TEST(ALongList, StartsAfreshWhileItsClearedElementsAreStillInMemory) {
  MeteredJob job(256 * kMiB);
  const auto declare = [&] {
    job->AdvanceClock(TimeDomain::kProcessingTime, 1);
    job.SetKey(1);
    return Must(RawListState::Declare(
        *job, {.name = "l", .ttl = Ttl{.duration = 1'000, .refresh_on_read = true}}));
  };
  const RawListState list = declare();
  for (std::uint64_t number = 0; number < 3'000; ++number) Must(list.Append(Random(5'000, number)));
  Must(list.Clear());
  const std::vector<std::string> elements = {Random(5'000, 1), Random(5'000, 3), Random(5'000, 5)};
  for (const std::string& element : elements) Must(list.Append(element));
  Seams::CheckInvariants(*job);
  job->AdvanceClock(TimeDomain::kProcessingTime, 2);
  EXPECT_TRUE(ElementsOf(list) == elements);
  job.Restart();
  EXPECT_TRUE(ElementsOf(declare()) == elements);
}

TEST(AMapOfLargeValues, IsReadBackwardsWithinTheBudgetAndDroppedUnread) {
  constexpr std::uint64_t kEntries = 300;
  MeteredJob job(4 * kMiB);
  job.SetKey(1);
  for (std::uint64_t entry = 0; entry < kEntries; ++entry) {
    Must(job.Map("m").Put(Encoded(entry), Random(100'000, entry)));
  }
  job.Restart();
  job.SetKey(1);
  std::uint64_t next = kEntries;
  ASSERT_OK(job.Map("m").ForEachBackwards({}, {}, [&](auto key, std::string_view value) {
    --next;
    return key == Encoded(next) && value == Random(100'000, next) &&
           job.metrics().memory_bytes <= 4 * kMiB;
  }));
  EXPECT_EQ(next, 0U);

  const std::uint64_t reads = job.file_reads();
  ASSERT_OK(job->DropState("", "m"));
  EXPECT_LT(job.file_reads() - reads, kEntries / 3);
}

TEST(KeysTooLongToSample, AreNotRewrittenAgainAndAgainAfterARescale) {
  TestJob job(1, {.key_groups = 2, .key_hash = KeyHash::kHost}, {.threads = false});
  const RawValueState state = Must(RawValueState::Declare(job[0], {.name = "v"}));
  for (std::uint64_t key = 0; key < 135; ++key) {
    Must(job[0].SetKey(Random(2'000, 0) + Random(68'000, key + 1), key < 67 ? 0 : 1));
    Must(state.Put("v"));
  }
  Must(job[0].Compact());
  job.Restore(job.Snapshot(), 2);
  for (int round = 0; round < 3; ++round) {
    for (const std::uint32_t instance : {0, 1}) Must(job[instance].Flush());
  }
  EXPECT_LE(job.Total(&Metrics::bytes_compacted), 135U * 75'000);
}

TEST(OneMap, IsCompactedInSlices) {
  constexpr std::uint64_t kSliceBytes = kMiB / 2;
  MeteredJob job(8 * kMiB, {}, {.max_file_bytes = kSliceBytes / 4, .slice_bytes = kSliceBytes});
  const RawMapState map = job.Map("m");
  job.SetKey(1);
  for (std::uint64_t entry = 0; entry < 100'000; ++entry) {
    Must(map.Put(Encoded(Mixed(entry)), Random(100, entry)));
    if (entry % 1'000 != 0) continue;
    Must(Must(job->Snapshot()).Wait());
    for (std::uint64_t before = job.written(); Seams::StepCompaction(*job);
         before = job.written()) {
      ASSERT_LE(job.written() - before, 3 * kSliceBytes / 2);
    }
  }
  EXPECT_GT(job.metrics().bytes_compacted, 10 * kSliceBytes);
}

using Seeded = testing::TestWithParam<int>;

// Slices then end in the middle of a map, between a clear and the rows that it hides or spares.
TEST_P(Seeded, MapsThatSpanSlicesAgreeWithAModelThroughClearsAndRestores) {
  std::mt19937_64 random(GetParam());
  MeteredJob job(GetParam() % 2 == 0 ? kMiB / 4 : 8 * kMiB, {.key_groups = 1},
                 {.max_file_bytes = 8 << 10, .slice_bytes = 24 << 10});
  std::array<std::map<std::string, std::string>, 3> models;
  for (int round = 0; round < 150; ++round) {
    const std::size_t key = random() % models.size();
    auto& model = models[key];
    const RawMapState map = job.Map("m");
    job.SetKey(key);
    if (random() % 8 == 0) {
      Must(map.Clear());
      model.clear();
    }
    for (auto left = random() % 500; left > 0; --left) {
      const std::string entry = Encoded(random() % 2'000);
      const auto stored = model.find(entry);
      if (const auto roll = random() % 10; roll == 0) {
        ASSERT_EQ(Owned(Must(map.Get(entry))),
                  stored == model.end() ? std::nullopt : std::optional(stored->second));
      } else if (roll == 1) {
        Must(map.Remove(entry));
        model.erase(entry);
      } else {
        Must(map.Put(entry, model[entry] = Random(roll == 2 ? random() % 1'500 : 40, random())));
      }
    }
    if (random() % 3 != 0) Must(Must(job->Snapshot()).Wait());
    for (auto steps = random() % 6; steps > 0; --steps) Seams::StepCompaction(*job);
    if (random() % 40 == 0) Must(job->Compact());
    if (random() % 15 == 0) job.Restart();
    Seams::CheckInvariants(*job);

    const std::size_t other = random() % models.size();
    job.SetKey(other);
    const std::string from = Encoded(random() % 2'000);
    using Entries = std::vector<std::pair<std::string, std::string>>;
    Entries seen;
    const auto note = [&](auto entry, auto value) { return seen.emplace_back(entry, value), true; };
    const bool backwards = random() % 2 == 0;
    Must(backwards ? job.Map("m").ForEachBackwards(from, std::nullopt, note)
                   : job.Map("m").ForEach(from, std::nullopt, note));
    if (backwards) std::ranges::reverse(seen);
    ASSERT_TRUE(seen == Entries(models[other].lower_bound(from), models[other].end())) << round;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Seeded, testing::Range(0, 12));

}  // namespace
}  // namespace weir::test
