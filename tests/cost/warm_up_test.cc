// After a restore, a state that fits in memory and is read all over comes in by whole blocks.

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <tuple>

#include "cost/metered_job.h"

namespace weir::test {
namespace {

constexpr std::uint64_t kRestoredKeys = 100'000;

std::vector<std::uint64_t> ShuffledKeys(std::uint64_t count) {
  std::vector<std::uint64_t> keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  std::ranges::shuffle(keys, std::mt19937(1));
  return keys;
}

Metrics AfterReadingRestored(std::size_t memory, std::uint64_t reads) {
  MeteredJob job(memory);
  const RawValueState written = job.Value("v");
  for (std::uint64_t key = 0; key < kRestoredKeys; ++key) {
    job.SetKey(key);
    Must(written.Put(Random(64, key)));
  }
  job.Restart();
  const RawValueState value = job.Value("v");
  const std::vector<std::uint64_t> keys = ShuffledKeys(kRestoredKeys);
  for (const std::uint64_t key : std::span(keys).first(reads)) {
    job.SetKey(key);
    EXPECT_EQ(Must(value.Get()), Random(64, key));
  }
  return job.metrics();
}

TEST(ARestoredState, ThatIsReadAllOverCostsFewMisses) {
  EXPECT_LT(AfterReadingRestored(64 * kMiB, kRestoredKeys).disk_reads, kRestoredKeys / 15);
}

TEST(ARestoredState, OfWhichLittleIsReadTakesLittleMemory) {
  EXPECT_LT(AfterReadingRestored(64 * kMiB, kRestoredKeys / 50).memory_bytes, kMiB);
}

TEST(ARestoredState, ThatDoesNotFitKeepsOnlyWhatIsRead) {
  EXPECT_EQ(AfterReadingRestored(8 * kMiB, kRestoredKeys).disk_reads, kRestoredKeys);
}

TEST(ARestoredState, BringsTheTimesOfItsFilterAlong) {
  MeteredJob job(128 * kMiB);
  for (const WriteOutcome expected : {WriteOutcome::kWritten, WriteOutcome::kStale}) {
    job.Restart();
    const RawValueState value = job.Value("v");
    for (const std::uint64_t key : ShuffledKeys(kRestoredKeys)) {
      job.SetKey(key);
      ASSERT_EQ(Must(value.Put("value", {.clock = 0}, 1)), expected);
    }
  }
  EXPECT_LT(job.metrics().disk_reads, kRestoredKeys / 10);
}

// The new instance has no clock yet, so only the floors of the files hide them.
TEST(ARestoredState, BringsNoRowsAlongThatHadExpired) {
  constexpr std::uint64_t kKeys = 5'000;
  MeteredJob job(64 * kMiB);
  const auto declare = [&] {
    return Must(RawValueState::Declare(*job, {.name = "v", .ttl = Ttl{100, kEvent}}));
  };
  const RawValueState written = declare();
  for (std::uint64_t key = 0; key < kKeys; ++key) {
    job.SetKey(key);
    job->SetEventTime(key % 8 == 0 ? 0 : 1'000);
    Must(written.Put("value"));
  }
  job.Snapshot();
  job->AdvanceClock(kEvent, 1'000);
  job.Restart();
  const RawValueState value = declare();
  for (const std::uint64_t key : ShuffledKeys(kKeys)) {
    job.SetKey(key);
    ASSERT_EQ(Must(value.Get()).has_value(), key % 8 != 0);
  }
  EXPECT_LT(job.metrics().disk_reads, kKeys / 4);
}

// Old files have rows that are outdated, deleted, of other states and of other instances.
TEST(ARestoredState, ShowsOnlyTheLatestOfEachRowInItsBlocks) {
  constexpr std::uint64_t kKeys = 6'000;
  using Address = std::tuple<std::string, std::string, std::string>;  // State, key, namespace.
  std::mt19937 random(2);
  const auto any_address = [&] {
    const std::uint64_t key = random() % kKeys;
    return Address(random() % 4 == 0 ? "rare" : "common", Random(key % 50 == 0 ? 200 : 8, key),
                   random() % 3 == 0 ? "window" : "");
  };
  std::map<Address, std::string> model;
  TestJob job(2);
  for (const std::uint32_t parallelism : {3, 3, 1, 2, 5, 1}) {
    job.Restore(job.Snapshot(), parallelism);
    for (int step = 0; step < 30'000; ++step) {
      const Address address = any_address();
      const auto& [name, key, name_space] = address;
      Backend& backend = job[job.Enter(key, name_space)];
      const RawValueState state = Must(RawValueState::Declare(backend, {.name = name}));
      const auto expected = model.find(address);
      if (const auto choice = random() % 8; choice < 5) {
        ASSERT_EQ(Must(state.Get()), expected == model.end()
                                         ? std::nullopt
                                         : std::optional<std::string_view>(expected->second));
      } else if (choice < 7) {
        Must(state.Put(model[address] = Random(step % 100 == 0 ? 2'000 : random() % 20, step)));
      } else {
        Must(state.Clear());
        model.erase(address);
      }
      if (step % 10'000 == 5'000) job.Snapshot();
    }
  }
}

}  // namespace
}  // namespace weir::test
