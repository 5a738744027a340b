#include "core/helpers.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

constexpr std::size_t kLongBytes = 2 * kMiB;

std::size_t DescriptionBytes(const SavedSnapshot& snapshot) {
  return snapshot.descriptions.front().size();
}

TEST(LongKeys, WorkAsKeysNamespacesAndMapKeys) {
  TestJob job;
  const std::string text = Noise(kLongBytes, 1);
  job.Enter(text, text);
  ASSERT_OK(Must(RawMapState::Declare(job[0], {.name = "m"})).Put(text, "entry"));
  ASSERT_OK(Must(RawListState::Declare(job[0], {.name = "l"})).Append(text));
  ASSERT_OK(Must(TimerQueue::Declare(job[0], {.name = "t"}, kEvent)).Register(5));

  job.Restore(job.Snapshot(), 2);
  Backend& backend = job[job.Enter(text, text)];
  ASSERT_OK(backend.Compact());
  EXPECT_EQ(Must(Must(RawMapState::Declare(backend, {.name = "m"})).Get(text)), "entry");
  EXPECT_TRUE(ElementsOf(Must(RawListState::Declare(backend, {.name = "l"}))) == std::vector{text});
  backend.AdvanceClock(kEvent, 5);
  const auto on_timer = [&](std::int64_t) {
    EXPECT_TRUE(backend.key() == text && backend.name_space() == text);
    return Status();
  };
  EXPECT_EQ(Must(Must(TimerQueue::Declare(backend, {.name = "t"}, kEvent)).Fire(on_timer)), 1U);
}

TEST(LongKeys, DoNotSwellTheDescription) {
  TestJob job(1, {}, {.max_file_bytes = kMiB});
  job[0].PauseCompaction(true);
  const auto values = Must(RawValueState::Declare(job[0], {.name = "v"}));
  const auto timers = Must(TimerQueue::Declare(job[0], {.name = "t"}, kEvent));
  for (int key = 0; key < 6; ++key) {
    job.Enter(Noise(kLongBytes, key));
    ASSERT_OK(values.Put("x"));
    ASSERT_OK(timers.Register(key));
  }
  EXPECT_LT(DescriptionBytes(job.Snapshot()), 64U << 10);

  // The last timer that fired is stored whole, but once.
  job[0].AdvanceClock(kEvent, 0);
  EXPECT_EQ(Must(timers.Fire([](std::int64_t) { return Status(); })), 1U);
  EXPECT_LT(DescriptionBytes(job.Snapshot()), kLongBytes + (128U << 10));
}

TEST(LongKeys, AreFoundWhateverTheyShareWithThoseOfOtherFiles) {
  std::vector<std::string> keys;
  for (const std::size_t shared : {0, 1'000, 1'024, 5'000}) {
    for (const char filler : {'\0', 'a', '\xFF'}) {
      for (const char fork : {'\0', 'a', 'b', '\xFF'}) {
        keys.push_back(std::string(shared, filler) + fork);
        keys.push_back(keys.back() + std::string(2'000, '\xFF'));
        keys.push_back(keys.back() + std::string(2'000, 'z'));
      }
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());

  TestJob job(1, {}, {.max_file_bytes = 1});
  const auto written = Must(RawMapState::Declare(job[job.Enter("key")], {.name = "m"}));
  for (const std::string& key : keys) ASSERT_OK(written.Put(key, "x"));
  job.Restore(job.Snapshot(), 1);
  const auto map = Must(RawMapState::Declare(job[job.Enter("key")], {.name = "m"}));
  for (const std::string& key : keys) ASSERT_EQ(Must(map.Get(key)), "x");
  EXPECT_TRUE(KeysOf(map) == keys);
}

}  // namespace
}  // namespace weir::test
