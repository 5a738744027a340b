// State beyond memory, and a disk that fails.

#include "core/helpers.h"
#include "support/failing_files.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

TEST(LargeState, AListEightTimesTheBudgetKeepsItsOrder) {
  constexpr std::uint64_t kElements = 64 << 10;
  const MemoryBudget budget(8 * kMiB);
  const std::string padding = Noise(1016, 1);
  TestJob job(1, {.memory = budget});
  std::size_t peak = 0;
  const auto open = [&] {
    return Must(RawListState::Declare(job[job.Enter("key")], {.name = "l"}));
  };
  const auto count_in_order = [&] {
    std::uint64_t next = 0;
    Must(open().ForEach([&](std::string_view element) {
      peak = std::max(peak, budget.used());
      return element == Encoded(next++) + padding;
    }));
    return next;
  };

  const RawListState list = open();
  for (std::uint64_t i = 0; i < kElements; ++i) {
    Must(list.Append(Encoded(i) + padding));
    peak = std::max(peak, budget.used());
  }
  EXPECT_LT(job[0].metrics().bytes_to_rocksdb, 1.1 * kElements * 1024);
  EXPECT_EQ(count_in_order(), kElements);
  job.Restore(job.Snapshot(), 3);
  EXPECT_EQ(count_in_order(), kElements);
  ASSERT_OK(open().Clear());
  EXPECT_EQ(count_in_order(), 0U);
  EXPECT_LE(std::max(peak, budget.used()), budget.capacity());

  ASSERT_OK(job[job.InstanceOf("key")].Flush());
  EXPECT_EQ(job.Total(&Metrics::disk_bytes), 0U);
}

TEST(LargeState, AMapLargerThanMemoryStreamsFromAnyKey) {
  const MemoryBudget budget(kMiB);
  TestJob job(1, {.memory = budget});
  const auto map = Must(MapState<int, int>::Declare(job[job.Enter("key")], {.name = "m"}));
  for (int i = 0; i < 100'000; ++i) Must(map.Put(i * 7 % 100'000, 1));
  int next = 30'000;
  std::size_t peak = 0;
  ASSERT_OK(map.ForEach(next, std::nullopt, [&](int key, int) {
    peak = std::max(peak, budget.used());
    return key == next++;
  }));
  EXPECT_EQ(next, 100'000);
  EXPECT_LE(peak, budget.capacity());
}

TEST(SharedBudget, PuttingAndClearingOneKeyCounts) {
  TestJob job(1, {.memory = MemoryBudget(1)});
  const auto value = Must(RawValueState::Declare(job[job.Enter("key")], {.name = "v"}));
  for (int round = 0; round < 100'000; ++round) {
    Must(value.Put("x"));
    if (round == 0) Must(job[0].Flush());
    Must(value.Clear());
  }
  EXPECT_GT(job[0].metrics().drains, 1U);
}

TEST(SharedBudget, IdleBackendsNeverBlockOthers) {
  const MemoryBudget budget(32 * kMiB);
  const TempDir dir;
  const std::string value = Noise(2'000, 1);
  std::vector<std::unique_ptr<Backend>> backends;
  std::size_t peak = 0;
  std::uint64_t stalls = 0;
  for (int i = 0; i < 40; ++i) {
    // Without threads, every wait for a drain is certain to happen.
    backends.push_back(Must(Seams{.threads = i % 2 == 0}.Open(
        {.directory = dir.path(), .operator_id = std::to_string(i), .memory = budget})));
    Backend& backend = *backends.back();
    const auto state = Must(RawValueState::Declare(backend, {.name = "v"}));
    for (int key = 0; key < (i < 2 ? 20'000 : 500); ++key) {
      Must(backend.SetKey(Encoded(key)));
      Must(state.Put(value));
      peak = std::max(peak, budget.used());
    }
    stalls += backend.metrics().stalls;
    EXPECT_EQ(backend.metrics().stalls > 0, backend.metrics().stall_time.count() > 0);
  }
  EXPECT_LE(peak, budget.capacity() + 40 * MemoryBudget::kMinimumShare);
  EXPECT_GT(stalls, 0U);
  backends.clear();
  EXPECT_LE(budget.used(), budget.capacity());
}

// Several runs with deletions among them, and nothing in memory.
class FailingDisk : public testing::Test {
 protected:
  static constexpr int kEntries = 300;

  FailingDisk() {
    Declare();
    job_[0].PauseCompaction(true);
    for (int run = 0; run < 3; ++run) {
      for (int i = run; i < 2 * kEntries; i += 2) {
        Must(i % 2 == 0 || run < 1 ? map_->Put(Encoded(i), Noise(100, i))
                                   : map_->Remove(Encoded(i)));
        if (i % 2 == 0) Must(timers_->Register(i));
      }
      saved_ = job_.Snapshot();
    }
  }

  void Declare() {
    job_.Enter("key");
    map_ = Must(RawMapState::Declare(job_[0], {.name = "m"}));
    timers_ = Must(TimerQueue::Declare(job_[0], {.name = "t"}, kEvent));
  }

  // `work` yields how many entries it met.
  void FailEachCall(FailingFiles::Call call, const std::function<Result<int>()>& work) {
    for (int n = 1;; ++n) {
      files_.FailNth(call, INT64_MAX);
      job_.Restore(saved_, 1);
      Declare();
      files_.FailNth(call, n);
      const Result<int> outcome = work();
      if (!files_.has_failed()) {
        EXPECT_EQ(Must(outcome), kEntries);
        EXPECT_GT(n, 1);
        return;
      }
      if (outcome.ok()) {  // RocksDB reads a block again if the first try was only in advance.
        ASSERT_EQ(*outcome, kEntries) << "call " << n;
        continue;
      }
      EXPECT_ERROR(outcome, kIoError, "the test broke the disk") << "call " << n;
      if (latches_) {
        EXPECT_ERROR(map_->Get("any"), kIoError, "the test broke the disk");
        EXPECT_ERROR(job_[0].Snapshot(), kIoError, "the test broke the disk");
      }
    }
  }

  Result<int> CountEntries() {
    int count = 0;
    WEIR_RETURN_IF_ERROR(map_->ForEach([&](auto, auto) { return ++count > 0; }));
    return count;
  }

  static constexpr auto kRead = FailingFiles::Call::kRead;
  FailingFiles files_;
  TestJob job_{1, {}, {.file_system = &files_, .threads = false}};
  SavedSnapshot saved_;
  std::optional<RawMapState> map_;
  std::optional<TimerQueue> timers_;
  bool latches_ = true;
};

TEST_F(FailingDisk, AScanIsNeverShort) {
  FailEachCall(kRead, [&] { return CountEntries(); });
}

TEST_F(FailingDisk, AReadIsNeverAbsent) {
  FailEachCall(kRead, [&]() -> Result<int> {
    int found = 0;
    for (int i = 0; i < 2 * kEntries; ++i) {
      WEIR_ASSIGN_OR_RETURN(const auto value, map_->Get(Encoded(i)));
      found += value ? 1 : 0;
    }
    return found;
  });
}

TEST_F(FailingDisk, ClearNeverHidesItsFailure) {
  FailEachCall(kRead, [&]() -> Result<int> {
    WEIR_RETURN_IF_ERROR(map_->Clear());
    WEIR_RETURN_IF_ERROR(job_[0].Compact());
    return static_cast<int>(job_[0].metrics().disk_rows);  // The timers.
  });
}

TEST_F(FailingDisk, ARefillLosesNoTimer) {
  FailEachCall(kRead, [&]() -> Result<int> {
    job_[0].AdvanceClock(kEvent, INT64_MAX);
    WEIR_ASSIGN_OR_RETURN(const std::size_t fired, timers_->Fire([](auto) { return Status(); }));
    return static_cast<int>(fired);
  });
}

TEST_F(FailingDisk, CompactionLosesNothing) {
  for (const auto call : {kRead, FailingFiles::Call::kWrite}) {
    FailEachCall(call, [&]() -> Result<int> {
      WEIR_RETURN_IF_ERROR(map_->Put(Encoded(0), "to drain"));
      WEIR_RETURN_IF_ERROR(job_[0].Compact());
      return CountEntries();
    });
  }
}

TEST_F(FailingDisk, ARescaleOrAnExportIsWholeOrFails) {
  latches_ = false;
  FailEachCall(kRead, [&]() -> Result<int> {
    const TempDir dir;
    const RestoreSource source = saved_.source();
    const Seams seams{.file_system = &files_, .threads = false};
    int count = 0;
    for (const std::uint32_t instance : {0, 1}) {
      WEIR_ASSIGN_OR_RETURN(
          const auto backend,
          seams.Open({.directory = dir.path(), .instance = instance, .parallelism = 2}, &source));
      EntryCursor entries = Must(Must(backend->Snapshot()).Wait()).Entries("", "m");
      while (true) {
        WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, entries.Next());
        if (entry == nullptr) break;
        ++count;
      }
    }
    return count;
  });
}

}  // namespace
}  // namespace weir::test
