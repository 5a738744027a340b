#include "core/helpers.h"

namespace weir::test {
namespace {

using enum WriteOutcome;

struct AllKinds {
  AllKinds(Backend& backend, std::optional<Ttl> ttl)
      : value(Must(RawValueState::Declare(backend, {.name = "v", .ttl = ttl}))),
        reducing(Must(RawValueState::Declare(
            backend, {.name = "r", .kind = StateKind::kReducing, .ttl = ttl}))),
        aggregating(Must(RawValueState::Declare(
            backend, {.name = "a", .kind = StateKind::kAggregating, .ttl = ttl}))),
        list(Must(RawListState::Declare(backend, {.name = "l", .ttl = ttl}))),
        map(Must(RawMapState::Declare(backend, {.name = "m", .ttl = ttl}))) {}

  void Write(const std::string& bytes) const {
    for (const RawValueState& cell : {value, reducing, aggregating})
      Must(cell.Put(bytes, {.clock = 0}, 1));
    Must(list.Append(bytes));
    Must(map.Put(bytes, bytes));
  }

  // How many of the five hold these bytes.
  int Count(const std::string& bytes) const {
    int count = Must(map.Get(bytes)) == bytes ? 1 : 0;
    for (const RawValueState& cell : {value, reducing, aggregating})
      count += Must(cell.Get()) == bytes ? 1 : 0;
    return count + static_cast<int>(std::ranges::count(ElementsOf(list), bytes));
  }

  RawValueState value, reducing, aggregating;
  RawListState list;
  RawMapState map;
};

class Expiry : public testing::Test {
 protected:
  Backend& At(std::int64_t time) {
    job_[0].AdvanceClock(kProcessing, time);
    job_[0].AdvanceClock(kEvent, time);
    return job_[job_.Enter("key")];
  }
  void Restart() { job_.Restore(job_.Snapshot(), 1); }

  TestJob job_;
};

TEST_F(Expiry, AWriteNeedsAClock) {
  const AllKinds states(job_[job_.Enter("key")], Ttl{10});
  EXPECT_ERROR(states.value.Put("x"), kInvalidArgument, "'v'", "AdvanceClock()");
  EXPECT_ERROR(RawValueState::Declare(job_[0], {.name = "z", .ttl = Ttl{0}}), kInvalidArgument,
               "positive");
}

TEST_F(Expiry, ListsAndMapsExpireEntryByEntry) {
  const AllKinds states(At(0), Ttl{10});
  states.Write("old");
  At(5);
  states.Write("new");
  At(10);
  EXPECT_EQ(ElementsOf(states.list), std::vector<std::string>{"new"});
  EXPECT_EQ(KeysOf(states.map), std::vector<std::string>{"new"});
}

TEST_F(Expiry, ReadsRefreshOnlyIfAsked) {
  const auto plain = Must(RawValueState::Declare(At(0), {.name = "plain", .ttl = Ttl{10}}));
  const AllKinds refreshing(At(0), Ttl{10, kEvent, true});
  ASSERT_OK(plain.Put("x"));
  refreshing.Write("x");
  At(9);
  EXPECT_TRUE(Must(plain.Get()));
  EXPECT_EQ(refreshing.Count("x"), 5);
  ASSERT_OK(At(18).Compact());
  EXPECT_FALSE(Must(plain.Get()));
  EXPECT_EQ(refreshing.Count("x"), 5);
  At(28);
  EXPECT_EQ(refreshing.Count("x"), 0);
}

TEST_F(Expiry, ATtlOnTheLargestTimeDoesNotOverflow) {
  const AllKinds states(At(INT64_MIN + 1), Ttl{INT64_MAX, kEvent});
  states.Write("first");
  At(-1);
  EXPECT_EQ(states.Count("first"), 5);
  At(INT64_MAX);
  states.Write("last");
  ASSERT_OK(job_[0].Compact());
  EXPECT_EQ(states.Count("first"), 0);
  EXPECT_EQ(states.Count("last"), 5);
}

TEST_F(Expiry, ARewrittenKeyLivesToItsNewDeadline) {
  for (const std::int64_t start : {0, 100}) {
    AllKinds(At(start), Ttl{10}).Write("x");
    ASSERT_OK(job_[0].Flush());
    const AllKinds expired(At(start + 10), Ttl{10});
    expired.Write("x");
    if (start == 100) {  // Again, with the same stamp.
      ASSERT_OK(job_[0].Flush());
      ASSERT_OK(expired.value.Put("x"));
    }
    ASSERT_OK(job_[0].Compact());
    Restart();
    EXPECT_EQ(AllKinds(At(start + 19), Ttl{10}).Count("x"), 5);
    ASSERT_OK(At(start + 20).Compact());
    EXPECT_EQ(job_[0].metrics().disk_rows, 0U);
  }
}

TEST_F(Expiry, CompactionKeepsWhatAnEarlierSnapshotNeeds) {
  AllKinds(At(0), Ttl{10}).Write("x");
  const std::vector<PendingCut> cuts = job_.Freeze();
  ASSERT_OK(At(100).Compact());
  job_.Restore(SavedSnapshot::Of(cuts), 1);
  EXPECT_EQ(AllKinds(At(9), Ttl{10}).Count("x"), 5);
}

TEST_F(Expiry, DataLeavesTheDiskUnreadAndUndeclared) {
  for (const TimeDomain domain : {kEvent, kProcessing}) {
    const std::int64_t start = domain == kEvent ? 0 : 100;
    const AllKinds states(At(start), Ttl{10, domain});
    for (int key = 0; key < 300; ++key) {
      job_.Enter(std::to_string(key % 100));
      states.Write(Noise(1'000, key));
    }
    Restart();
    ASSERT_OK(At(start + 9).Flush());
    EXPECT_GT(job_[0].metrics().disk_bytes, 500'000U);
    ASSERT_OK(At(start + 10).Flush());  // The ordinary background work, with nothing forced.
    EXPECT_EQ(job_[0].metrics().disk_bytes + job_[0].metrics().disk_reads, 0U);
  }
}

TEST_F(Expiry, TtlGoesOnLongerAndOffWheneverCompactionRan) {
  for (const bool compact : {false, true}) {
    job_.Restore(TestJob().Snapshot(), 1);
    // Each change is first made by a run that dies before its next snapshot.
    const auto change = [&](std::int64_t time, std::optional<Ttl> ttl) {
      if (compact) Must(At(time).Compact());
      At(time);
      const SavedSnapshot saved = job_.Snapshot();
      job_.Restore(saved, 1);
      Must(RawMapState::Declare(At(time), {.name = "m", .ttl = ttl}));
      Must(job_[0].Flush());
      job_.Restore(saved, 1);
      return AllKinds(At(time), ttl);
    };
    AllKinds(At(0), std::nullopt).Write("from before");

    const AllKinds on = change(100, Ttl{10});
    At(109);
    EXPECT_EQ(on.Count("from before"), 5);
    job_.Enter("young");
    on.Write("x");

    const AllKinds longer = change(110, Ttl{50});
    EXPECT_EQ(longer.Count("from before"), 0);
    At(158);
    job_.Enter("young");
    EXPECT_EQ(longer.Count("x"), 5);

    const AllKinds off = change(158, std::nullopt);
    At(1'000'000);
    EXPECT_EQ(off.Count("from before"), 0);
    job_.Enter("young");
    EXPECT_EQ(off.Count("x"), 5);
    EXPECT_EQ(Must(off.value.Put("y", {.clock = 0}, 1)), kStale);
  }
}

TEST_F(Expiry, ASkippedWriteKeepsItsEntryAlive) {
  const RawWriteFilter filter = {.skip_equal_bytes = true};
  const AllKinds states(At(0), Ttl{10});
  const std::string a = Noise(100, 1);
  EXPECT_EQ(Must(states.value.Put(a, filter)), kWritten);
  for (const std::int64_t time : {6, 12}) {
    ASSERT_OK(At(time).Compact());
    EXPECT_EQ(Must(states.value.Put(a, filter)), kUnchanged);
  }
  ASSERT_OK(At(21).Compact());
  EXPECT_EQ(Must(states.value.Get()), a);
  At(22);
  EXPECT_EQ(Must(states.value.Get()), std::nullopt);

  EXPECT_EQ(Must(states.value.Put(a, filter)), kWritten);
  ASSERT_OK(states.value.Clear());
  EXPECT_EQ(Must(states.value.Put(a, filter)), kWritten);
  ASSERT_OK(states.list.Append(a));
  ASSERT_OK(states.list.Append(a));
  EXPECT_EQ(ElementsOf(states.list).size(), 2U);
}

TEST_F(Expiry, ARestoredProcessingTimeStampsNothing) {
  AllKinds(At(0), std::nullopt).Write("x");
  Restart();
  EXPECT_ERROR(RawValueState::Declare(job_[0], {.name = "v", .ttl = Ttl{10}}), kInvalidArgument,
               "AdvanceClock()");
  EXPECT_EQ(AllKinds(At(1'000), Ttl{10}).Count("x"), 5);
}

TEST_F(Expiry, DroppingAStateTakesItsExpiredRowsToo) {
  AllKinds(At(0), Ttl{10}).Write("x");
  for (const char* name : {"v", "r", "a", "l", "m"}) ASSERT_OK(At(100).DropState("", name));
  const AllKinds fresh(At(100), std::nullopt);
  EXPECT_EQ(Must(fresh.value.Get()), std::nullopt);
  EXPECT_TRUE(KeysOf(fresh.map).empty());
  EXPECT_TRUE(ElementsOf(fresh.list).empty());
}

TEST_F(Expiry, ScansDoNotMeetAnExpiredEntryTwice) {
  const AllKinds states(At(0), Ttl{10});
  for (int time = 0; time < 1'000; ++time) {
    At(time);
    states.Write(Noise(1'500, time));
    EXPECT_LE(KeysOf(states.map).size() + ElementsOf(states.list).size(), 20U);
  }
  EXPECT_LT(job_[0].metrics().memory_bytes, 200'000U);
}

TEST_F(Expiry, MergingInstancesExpiresNothingThatWasAlive) {
  TestJob job(2);
  const StateDescriptor state = {.name = "v", .ttl = Ttl{100, kEvent}};
  const std::uint32_t slow = job.Enter("key");
  job[slow].AdvanceClock(kEvent, 0);
  job[1 - slow].AdvanceClock(kEvent, 1'000);
  ASSERT_OK(Must(RawValueState::Declare(job[slow], state)).Put("x"));
  job.Restore(job.Snapshot(), 1);
  ASSERT_OK(job[0].Compact());
  EXPECT_EQ(Must(Must(RawValueState::Declare(job[job.Enter("key")], state)).Get()), "x");
}

TEST_F(Expiry, SkippedWritesDoNotRewriteTheValue) {
  const AllKinds states(At(0), Ttl{1'000});
  const std::string large = Noise(10'000, 1);
  for (int time = 0; time < 100; ++time) {
    At(time);
    ASSERT_OK(states.value.Put(large, {.skip_equal_bytes = true}));
    ASSERT_OK(job_[0].Flush());
  }
  EXPECT_LT(job_[0].metrics().bytes_to_rocksdb, 3 * large.size());
}

}  // namespace
}  // namespace weir::test
