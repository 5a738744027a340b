// A read waits for the store, while a snapshot that lacks its file takes over from the file's home.

#include <functional>
#include <optional>
#include <utility>

#include "remote/host.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

class OvertakenRead : public testing::Test {
 protected:
  static constexpr int kRuns = 8;  // Enough for a merge.
  static constexpr int kRowsPerRun = 100;
  static constexpr int kRows = kRuns * kRowsPerRun;

  static std::string ValueOf(int row) { return Host::ValueOf(row, 0); }
  static RawMapState Map(Backend& backend) {
    Must(backend.SetKey("k"));
    return Must(RawMapState::Declare(backend, {.name = "map"}));
  }
  static TimerQueue Timers(Backend& backend) {
    return Must(TimerQueue::Declare(backend, {.name = "timers"}, TimeDomain::kEventTime));
  }

  void RestoreWith(const std::function<void(Backend&, int)>& write) {
    const Host writer({}, {.threads = false});
    for (int row = 0; row < kRows; ++row) {
      write(*writer.backend, row);
      if ((row + 1) % kRowsPerRun == 0) writer.Save(home_);
    }
    backend_ = host_.emplace(BackendOptions{.local_disk = disk_}, Seams{.threads = false}, home_)
                   .backend.get();
    host_->Save(home_);
  }
  void RestoreAMap() {
    RestoreWith([](Backend& backend, int row) {
      Must(Map(backend).Put(std::to_string(row), ValueOf(row)));
    });
  }
  void RestoreTimers() {
    RestoreWith([](Backend& backend, int row) {
      Must(backend.SetKey(std::to_string(row)));
      Must(Timers(backend).Register(row));
    });
  }

  // If the merge has been written by then, it ends first.
  void OvertakeTheNextRead() {
    Seams::Evict(*backend_, disk_.capacity());
    home_->after_read = [this, pending = Must(backend_->Snapshot())](const auto&...) {
      if (std::exchange(was_overtaken_, true)) return Status();
      Seams::StepCompaction(*backend_);
      neighbour_.Fill(0, 10'000);  // So the disk cannot spare the room to keep the old files.
      neighbour_.Store();
      next_home_ = Host::Store(pending, home_);
      next_home_->cuts[0].Confirm();
      home_->deleted = true;
      return Status(StatusCode::kNotFound, "the snapshot was deleted");
    };
  }
  void MergeAndOvertakeTheNextRead() {
    ASSERT_TRUE(Seams::StepCompaction(*backend_));
    OvertakeTheNextRead();
  }

  void TearDown() override {
    EXPECT_TRUE(was_overtaken_);
    EXPECT_OK(backend_->Flush());
    home_->after_read = nullptr;
  }

  const DiskBudget disk_{4 * kMiB};
  const Host neighbour_{{.local_disk = disk_}, {.threads = false}};
  Kept home_;
  Kept next_home_;
  std::optional<Host> host_;
  Backend* backend_ = nullptr;
  bool was_overtaken_ = false;
};

TEST_F(OvertakenRead, OfOneRowGetsItFromTheNewFiles) {
  RestoreAMap();
  const RawMapState map = Map(*backend_);
  MergeAndOvertakeTheNextRead();
  EXPECT_EQ(Must(map.Get("7")), ValueOf(7));
}

TEST_F(OvertakenRead, OfAScanSeesEachRowOnce) {
  RestoreAMap();
  const RawMapState map = Map(*backend_);
  MergeAndOvertakeTheNextRead();
  int rows = 0;
  ASSERT_OK(map.ForEach([&](auto, auto) { return ++rows > 0; }));
  EXPECT_EQ(rows, kRows);
}

TEST_F(OvertakenRead, OfABackwardScanSeesEachRowOnce) {
  RestoreAMap();
  const RawMapState map = Map(*backend_);
  MergeAndOvertakeTheNextRead();
  int rows = 0;
  ASSERT_OK(map.ForEachBackwards({}, std::nullopt, [&](auto, auto) { return ++rows > 0; }));
  EXPECT_EQ(rows, kRows);
}

TEST_F(OvertakenRead, OfAPrefetchDoesNoHarm) {
  RestoreAMap();
  const RawMapState map = Map(*backend_);
  MergeAndOvertakeTheNextRead();
  const StateAddress address = {.key = "k", .map_key = "7"};
  map.Prefetch({&address, 1});
  EXPECT_EQ(Must(map.Get("7")), ValueOf(7));
}

TEST_F(OvertakenRead, OfAListingEndsThatAndNotTheBackend) {
  RestoreAMap();
  ASSERT_TRUE(Seams::StepCompaction(*backend_));
  const auto visit = [&](auto, auto) {
    OvertakeTheNextRead();
    return true;
  };
  EXPECT_ERROR(backend_->ForEachKey("", "map", visit), kNotFound, "deleted");
  EXPECT_EQ(Must(Map(*backend_).Get("7")), ValueOf(7));
}

TEST_F(OvertakenRead, OfTimersFiresEachOnce) {
  RestoreTimers();
  MergeAndOvertakeTheNextRead();
  const TimerQueue timers = Timers(*backend_);
  for (int row = 0; row < kRows; ++row) ASSERT_EQ(Must(timers.Pop()).value().time, row);
  EXPECT_FALSE(Must(timers.Pop()).has_value());
}

TEST_F(OvertakenRead, OfAMergeWhoseTimersHaveFiredIsGivenUp) {
  RestoreTimers();
  const TimerQueue timers = Timers(*backend_);
  while (Must(timers.Pop())) continue;
  OvertakeTheNextRead();
  ASSERT_TRUE(Seams::StepCompaction(*backend_));
  EXPECT_FALSE(Must(timers.Pop()).has_value());
}

}  // namespace
}  // namespace weir::test
