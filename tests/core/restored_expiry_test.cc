// What has expired, and what will, after restores that change the clocks or the instances.

#include "core/helpers.h"

namespace weir::test {
namespace {

constexpr int kKeys = 200;

class RestoredExpiry : public testing::TestWithParam<TimeDomain> {
 protected:
  struct States {
    RawValueState value;
    RawListState list;
    RawMapState map;
  };

  States Declare(std::uint32_t instance) {
    const Ttl ttl = {duration_, GetParam()};
    Backend& backend = job_[instance];
    return {Must(RawValueState::Declare(backend, {.name = "v", .ttl = ttl})),
            Must(RawListState::Declare(backend, {.name = "l", .ttl = ttl})),
            Must(RawMapState::Declare(backend, {.name = "m", .ttl = ttl}))};
  }

  void At(std::int64_t time) {
    for (std::uint32_t i = 0; i < job_.parallelism(); ++i) job_[i].AdvanceClock(GetParam(), time);
  }

  // Every key gets entries that are named by the tag: a value, a map entry, and elements both in a
  // list's head and in a chunk.
  void Write(const std::string& tag) {
    for (int key = 0; key < kKeys; ++key) {
      const States states = Declare(job_.Enter(std::to_string(key), tag));
      Must(states.value.Put(tag, {.clock = 0}, 1));
      job_.Enter(std::to_string(key));
      Must(states.map.Put(tag, tag));
      Must(states.list.Append(tag + std::string(600, '.')));
      Must(states.list.Append(tag));
    }
  }

  // The keys that have the tag's entries. None may have only some of them.
  int KeysWith(const std::string& tag) {
    int keys = 0;
    for (int key = 0; key < kKeys; ++key) {
      const States states = Declare(job_.Enter(std::to_string(key), tag));
      const bool has_value = Must(states.value.Get()).has_value();
      job_.Enter(std::to_string(key));
      EXPECT_EQ(std::ranges::count(KeysOf(states.map), tag), has_value ? 1 : 0);
      EXPECT_EQ(std::ranges::count_if(
                    ElementsOf(states.list),
                    [&](const std::string& element) { return element.starts_with(tag); }),
                has_value ? 2 : 0);
      keys += has_value ? 1 : 0;
    }
    return keys;
  }

  int KeysOfInstance(std::uint32_t instance) const {
    int keys = 0;
    for (int key = 0; key < kKeys; ++key) {
      keys += job_.InstanceOf(std::to_string(key)) == instance ? 1 : 0;
    }
    return keys;
  }

  // The rows reach the disk while they are alive, and no compaction takes them from there.
  void KeepOnDisk() {
    for (std::uint32_t i = 0; i < job_.parallelism(); ++i) {
      job_[i].PauseCompaction(true);
      Must(job_[i].Flush());
    }
  }

  void Restart(std::uint32_t parallelism) { job_.Restore(job_.Snapshot(), parallelism); }

  TestJob job_{2};
  std::int64_t duration_ = 100;
};

TEST_P(RestoredExpiry, TimeGoesOnAfterItHadEnded) {
  At(1'000);
  Write("old");
  KeepOnDisk();
  At(INT64_MAX);
  Restart(3);
  EXPECT_EQ(KeysWith("old"), 0);
  At(2'000);
  Write("new");
  Restart(1);
  At(2'099);
  EXPECT_EQ(KeysWith("new"), kKeys);
  EXPECT_EQ(KeysWith("old"), 0);
  At(2'100);
  EXPECT_EQ(KeysWith("new"), 0);
  ASSERT_OK(job_[0].Flush());
  EXPECT_EQ(job_[0].metrics().disk_rows, 0U);
}

TEST_P(RestoredExpiry, WhatWasWrittenAtTheEndOfTimeCountsFromTheLastTimeBefore) {
  At(1'000);
  Write("old");
  KeepOnDisk();
  At(INT64_MAX);
  Write("last");
  EXPECT_EQ(KeysWith("last"), kKeys);
  for (const std::uint32_t parallelism : {1, 3}) {
    Restart(parallelism);
    At(1'099);
    EXPECT_EQ(KeysWith("last"), kKeys);
    EXPECT_EQ(KeysWith("old"), 0);
  }
  At(1'100);
  EXPECT_EQ(KeysWith("last"), 0);
  Restart(1);
  EXPECT_EQ(KeysWith("last"), 0);
  ASSERT_OK(job_[0].Flush());
  EXPECT_EQ(job_[0].metrics().disk_rows, 0U);
}

TEST_P(RestoredExpiry, MergedInstancesKeepEachWhatWasAliveInIt) {
  At(0);
  Write("x");
  KeepOnDisk();
  job_[0].AdvanceClock(GetParam(), 5'000);
  const int idle = KeysOfInstance(1);
  for (const std::uint32_t parallelism : {1, 3, 1}) {
    Restart(parallelism);
    EXPECT_EQ(KeysWith("x"), idle);
  }
  ASSERT_OK(job_[0].Compact());
  Restart(2);
  At(99);
  EXPECT_EQ(KeysWith("x"), idle);
  At(100);
  EXPECT_EQ(KeysWith("x"), 0);
}

TEST_P(RestoredExpiry, AClockThatStartsBehindRevivesNothingAndTimesNewWrites) {
  At(1'000);
  Write("old");
  KeepOnDisk();
  At(5'000);
  Restart(2);
  At(10);
  Write("new");
  At(109);
  EXPECT_EQ(KeysWith("old"), 0);
  EXPECT_EQ(KeysWith("new"), kKeys);
  At(110);
  EXPECT_EQ(KeysWith("new"), 0);
}

TEST_P(RestoredExpiry, GroupsOfOneFileExpireByTheirOwnTtls) {
  At(0);
  Write("x");
  const int undeclared = KeysOfInstance(1);
  Restart(2);
  duration_ = 10;
  Declare(0);
  Restart(1);
  ASSERT_OK(job_[0].Compact());
  At(50);
  Restart(1);
  duration_ = 100;
  EXPECT_EQ(KeysWith("x"), undeclared);
}

INSTANTIATE_TEST_SUITE_P(, RestoredExpiry, testing::Values(kEvent, kProcessing));

class HostChecksExpiry : public testing::Test {
 protected:
  RawListState List(std::int64_t duration) {
    return Must(
        RawListState::Declare(job_[job_.Enter("key")], {.name = "l", .ttl = Ttl{duration}}));
  }
  void At(std::int64_t time) { job_[0].AdvanceClock(kProcessing, time); }

  int EntriesOfACut() {
    EntryCursor entries = Must(job_.Freeze().front().Wait()).Entries();
    int count = 0;
    while (Must(entries.Next()) != nullptr) ++count;
    return count;
  }

  TestJob job_{1, {.host_checks_expiry = true}};
};

TEST_F(HostChecksExpiry, AnExpiredEntryIsThereUntilCompactionTakesIt) {
  job_[0].PauseCompaction(true);
  At(0);
  ASSERT_OK(List(10).Append("x"));
  ASSERT_OK(job_[0].Flush());
  At(100);
  EXPECT_EQ(ElementsOf(List(10)).size(), 1U);
  job_.Restore(job_.Snapshot(), 1);
  At(100);
  EXPECT_EQ(ElementsOf(List(10)).size(), 1U);
  ASSERT_OK(job_[0].Compact());
  EXPECT_EQ(job_[0].metrics().disk_rows, 0U);
}

TEST_F(HostChecksExpiry, AStateThatIsDeclaredLateWithALongerTtlKeepsItsEntries) {
  At(0);
  ASSERT_OK(List(10).Append("x"));
  for (int restore = 0; restore < 2; ++restore) {
    job_.Restore(job_.Snapshot(), 1);
    At(50);
    ASSERT_OK(job_[0].Compact());
  }
  const RawListState list = List(1'000);
  ASSERT_OK(job_[0].Compact());
  EXPECT_EQ(ElementsOf(list).size(), 1U);
  EXPECT_EQ(job_[0].metrics().bytes_to_rocksdb, 0U);
}

TEST_F(HostChecksExpiry, AWriteInEventTimeReadsNoFile) {
  const auto put = [&](std::string_view value) {
    Backend& backend = job_[job_.Enter("key")];
    backend.SetEventTime(0);
    return Must(RawValueState::Declare(backend, {.name = "v", .ttl = Ttl{10, kEvent}})).Put(value);
  };
  ASSERT_OK(put("old"));
  job_.Restore(job_.Snapshot(), 1);
  ASSERT_OK(put("new"));
  EXPECT_EQ(job_[0].metrics().disk_reads, 0U);
}

TEST_F(HostChecksExpiry, TheClocksOfARestoredSnapshotHideNothing) {
  TestJob earlier;
  earlier[0].PauseCompaction(true);
  earlier[earlier.Enter("key")].AdvanceClock(kProcessing, 0);
  ASSERT_OK(Must(RawListState::Declare(earlier[0], {.name = "l", .ttl = Ttl{10}})).Append("x"));
  ASSERT_OK(earlier[0].Flush());
  earlier[0].AdvanceClock(kProcessing, 100);
  job_.Restore(earlier.Snapshot(), 1);
  EXPECT_EQ(ElementsOf(List(10)).size(), 1U);
}

TEST_F(HostChecksExpiry, AListWhoseNewestRowsExpiredFirstCanStillBeCleared) {
  job_[0].PauseCompaction(true);
  At(0);
  ASSERT_OK(List(10).Append(Noise(3'000, 1)));
  ASSERT_OK(job_[0].Flush());
  ASSERT_OK(List(10).Append("in the head"));
  At(100);
  job_.Restore(job_.Snapshot(), 1);
  ASSERT_OK(List(10).Clear());
  EXPECT_EQ(EntriesOfACut(), 0);
}

}  // namespace
}  // namespace weir::test
