// A write may go to where the read before it found the row, which must not show.

#include <functional>

#include "core/helpers.h"

namespace weir::test {
namespace {

class AWriteAfterARead : public testing::Test {
 protected:
  static RawValueState Declare(Backend& backend, const char* name) {
    return Must(RawValueState::Declare(backend, {.name = name}));
  }

  void WriteAndRead(std::string_view key) {
    job_.Enter(key);
    Must(value_.Put("old"));
    EXPECT_EQ(Must(value_.Get()), "old");
  }

  static std::optional<std::string> Stored(const SavedSnapshot& snapshot, const char* name,
                                           std::string_view key, std::string_view name_space = {}) {
    TestJob restored;
    restored.Restore(snapshot, 1);
    restored.Enter(key, name_space);
    return Owned(Must(Declare(restored[0], name).Get()));
  }

  TestJob job_{1, {.memory = MemoryBudget(kMiB)}, {.threads = false}};
  Backend& backend_ = job_[0];
  const RawValueState value_ = Declare(backend_, "value");
  const RawValueState other_ = Declare(backend_, "other");
};

TEST_F(AWriteAfterARead, ReachesItsOwnRowWhateverCameBetween) {
  const RawListState list = Must(RawListState::Declare(backend_, {.name = "list"}));
  const std::vector<std::function<void()>> interludes = {
      [] {},
      [&] { Must(backend_.Flush()); },
      [&] { Must(value_.Clear()); },
      [&] { Must(value_.Put(std::string(300, 'x'))); },
      [&] { Must(backend_.SetKey("neighbour")); },
      [&] { Must(backend_.SetNamespace("window")); },
      [&] {
        for (int i = 0; i < 4'000; ++i) Must(list.Append(Noise(1'000, i)));
      },
  };
  int round = 0;
  for (const std::function<void()>& interlude : interludes) {
    for (const bool filtered : {false, true}) {
      for (const std::string_view next : {"new", "", "longer"}) {
        const std::string key = std::to_string(++round);
        SCOPED_TRACE(key);
        WriteAndRead(key);
        interlude();
        // This takes the place of a row that has just been freed.
        Must(other_.Put("its"));
        Must(filtered ? value_.Put(next, {.skip_equal_bytes = true}).status() : value_.Put(next));

        const SavedSnapshot snapshot = job_.Snapshot();
        EXPECT_EQ(Stored(snapshot, "value", backend_.key(), backend_.name_space()), next);
        EXPECT_EQ(Stored(snapshot, "other", backend_.key(), backend_.name_space()), "its");
        if (backend_.key() != key || !backend_.name_space().empty()) {
          EXPECT_EQ(Stored(snapshot, "value", key), "old");
        }
      }
    }
  }
}

TEST_F(AWriteAfterARead, LeavesTheRowOfAnotherStateAlone) {
  WriteAndRead("k");
  Must(other_.Put("its"));
  EXPECT_EQ(Must(value_.Get()), "old");
  EXPECT_EQ(Must(other_.Get()), "its");
}

TEST_F(AWriteAfterARead, StaysOutOfASnapshotThatCameBetween) {
  WriteAndRead("k");
  const std::vector<PendingCut> cuts = job_.Freeze();
  Must(value_.Put("new"));
  EXPECT_EQ(Stored(SavedSnapshot::Of(cuts), "value", "k"), "old");
}

TEST_F(AWriteAfterARead, IsJudgedByItsFilter) {
  WriteAndRead("k");
  EXPECT_EQ(Must(value_.Put("old", {.skip_equal_bytes = true})), WriteOutcome::kUnchanged);
  EXPECT_EQ(backend_.metrics().memory_reads, 2U);
  EXPECT_EQ(Must(value_.Put("new", {.clock = 0}, 2)), WriteOutcome::kWritten);
  EXPECT_EQ(Must(value_.Put("bad", {.clock = 0}, 1)), WriteOutcome::kStale);
  const auto refuse = [](std::string_view, std::string_view) -> Result<WriteOutcome> {
    return WriteOutcome::kStale;
  };
  EXPECT_EQ(Must(value_.Put("bad", {.judge = refuse})), WriteOutcome::kStale);
  EXPECT_EQ(Must(value_.Get()), "new");
}

}  // namespace
}  // namespace weir::test
