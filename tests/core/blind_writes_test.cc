// Writes that return nothing may be batched and left unsorted. No caller can tell.

#include <map>

#include "core/helpers.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

using Strings = std::vector<std::string>;

class BlindWrites : public testing::Test {
 protected:
  BlindWrites() {
    job_.Enter("key");
    Must(List().Append("element"));
    Must(Map().Put("entry", "value"));
    Must(Queue().Register(7));
  }

  RawListState List() { return Must(RawListState::Declare(job_[0], {.name = "list"})); }
  RawMapState Map() { return Must(RawMapState::Declare(job_[0], {.name = "map"})); }
  TimerQueue Queue() { return Must(TimerQueue::Declare(job_[0], {.name = "timers"}, kEvent)); }

  TestJob job_;
};

TEST_F(BlindWrites, AreInTheNextSnapshotAndLaterOnesAreNot) {
  const std::vector<PendingCut> cuts = job_.Freeze();
  ASSERT_OK(List().Append("later"));
  ASSERT_OK(Map().Put("later", "value"));
  ASSERT_OK(Queue().Delete(7));
  job_.Restore(SavedSnapshot::Of(cuts), 1);
  job_.Enter("key");
  EXPECT_EQ(ElementsOf(List()), Strings{"element"});
  EXPECT_EQ(KeysOf(Map()), Strings{"entry"});
  EXPECT_EQ(Must(Queue().Pop()).value_or(Timer()).time, 7);
}

TEST_F(BlindWrites, AreFlushed) {
  ASSERT_OK(job_[0].Flush());
  EXPECT_EQ(job_[0].metrics().disk_rows, 3U);
}

TEST_F(BlindWrites, AreCompacted) {
  ASSERT_OK(job_[0].Compact());
  EXPECT_EQ(job_[0].metrics().disk_rows, 3U);
}

TEST_F(BlindWrites, AreAmongTheKeys) {
  Strings keys;
  ASSERT_OK(job_[0].ForEachKey("", "list", [&](std::string_view key, std::string_view) {
    keys.emplace_back(key);
    return true;
  }));
  EXPECT_EQ(keys, Strings{"key"});
}

TEST_F(BlindWrites, AreDroppedWithTheirState) {
  for (const char* name : {"timers", "list", "map"}) ASSERT_OK(job_[0].DropState("", name));
  EXPECT_EQ(ElementsOf(List()), Strings{});
  EXPECT_EQ(KeysOf(Map()), Strings{});
  EXPECT_FALSE(Must(Queue().Peek()).has_value());
}

TEST_F(BlindWrites, KeepTheirKeyAndNamespace) {
  job_.Enter("key", "window");
  ASSERT_OK(List().Append("in the window"));
  job_.Enter("other");
  EXPECT_EQ(ElementsOf(List()), Strings{});
  job_.Enter("key");
  EXPECT_EQ(ElementsOf(List()), Strings{"element"});
}

TEST_F(BlindWrites, KeepTheirOrderWhateverTheirSize) {
  Strings elements = {"element"};
  for (std::size_t size = 0; size < 400; ++size) {
    for (const std::string& value : {Noise(400 - size, size), Noise(size, size)}) {
      ASSERT_OK(List().Append(elements.emplace_back(value)));
      ASSERT_OK(Map().Put("entry", value));
    }
    if (size % 3 == 0) {
      ASSERT_EQ(Owned(Must(Map().Get("entry"))), elements.back());
    }
  }
  EXPECT_EQ(ElementsOf(List()), elements);
}

TEST_F(BlindWrites, FailAtOnceAfterClose) {
  const RawListState list = List();
  const RawMapState map = Map();
  const TimerQueue queue = Queue();
  job_[0].Close();
  EXPECT_ERROR(list.Append("x"), kCancelled, "closed");
  EXPECT_ERROR(map.Put("x", "y"), kCancelled, "closed");
  EXPECT_ERROR(queue.Register(1), kCancelled, "closed");
  EXPECT_ERROR(queue.Peek(), kCancelled, "closed");
}

TEST_F(BlindWrites, LeaveAMapInOrderHoweverRareItsScans) {
  const RawMapState map = Map();
  std::map<std::string, std::string> model = {{"entry", "value"}};
  std::mt19937_64 random(1);
  for (const int writes : {1, 15, 255, 256, 257, 3000, 2, 600}) {
    for (int i = 0; i < writes; ++i) {
      const std::string key = std::to_string(random() % 2000);
      if (random() % 8 == 0) {
        ASSERT_OK(map.Remove(key));
        model.erase(key);
      } else {
        ASSERT_OK(map.Put(key, model[key] = Noise(random() % 80, i)));
      }
      if (random() % 500 == 0) job_.Snapshot();
    }
    std::vector<std::pair<const std::string, std::string>> seen;
    ASSERT_OK(map.ForEach([&](std::string_view key, std::string_view value) {
      seen.emplace_back(key, value);
      return true;
    }));
    ASSERT_TRUE(std::ranges::equal(seen, model)) << "after " << writes;
  }
}

}  // namespace
}  // namespace weir::test
