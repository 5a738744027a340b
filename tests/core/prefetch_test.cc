// Prefetch() and the look ahead of timers change no result, wherever the files are.

#include <map>
#include <random>
#include <set>

#include "core/helpers.h"
#include "core/wave_store.h"
#include "weir/timers.h"

namespace weir::test {
namespace {

using Scope = std::pair<std::string, std::string>;

class PrefetchModel : public testing::TestWithParam<int> {
 protected:
  static constexpr KeyGroupRange kOwned = {2, 7};

  struct Handles {
    explicit Handles(Backend& backend)
        : value(Must(RawValueState::Declare(backend, {.name = "value"}))),
          list(Must(RawListState::Declare(backend, {.name = "list"}))),
          map(Must(RawMapState::Declare(backend, {.name = "map"}))),
          timers(Must(TimerQueue::Declare(backend, {.name = "timers"}, kEvent))) {}

    RawValueState value;
    RawListState list;
    RawMapState map;
    TimerQueue timers;
  };

  // Without threads, the files stay in the store.
  void Open(const RestoreSource* source) {
    backend_.reset();
    const Seams seams = {.threads = GetParam() % 3 == 0, .max_file_bytes = 96 << 10};
    backend_ = Must(seams.Open({.directory = directory_.path(),
                                .key_groups = 8,
                                .key_hash = KeyHash::kHost,
                                .groups = kOwned,
                                .memory = MemoryBudget(256 << 10)},
                               source));
    state_.emplace(*backend_);
  }

  void Restore() {
    remote_reads_ += backend_->metrics().remote_reads;
    RestoreSource source = WaveStore::SourceOf(std::make_shared<WaveStore>(
        SavedSnapshot::Of({Must(backend_->Snapshot())}), std::chrono::milliseconds(0)));
    source.partial = true;
    Open(&source);
  }

  std::uint32_t Below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  std::string Name(std::uint32_t choices) {
    const std::uint32_t number = Below(choices);
    return number == 0 ? "" : std::to_string(number);
  }
  static KeyGroup GroupOf(std::string_view key) { return kOwned.begin + Xxh3KeyGroup(key, 5); }
  std::string Value() {
    return noise_.substr(Below(1'000), std::array{0, 30, 400, 2'500}[Below(4)]);
  }

  // Some addresses have no group, a wrong one, or one of another instance.
  void Prefetch() {
    std::vector<std::array<std::string, 3>> names(Below(80));
    std::vector<StateAddress> addresses;
    for (auto& name : names) {
      name = {Name(300), Name(3), Name(20)};
      StateAddress& address = addresses.emplace_back(StateAddress{name[0], name[1]});
      if (Below(2) == 0) address.map_key = name[2];
      if (Below(10) != 0)
        address.group = Below(10) != 0 ? GroupOf(name[0]) : Below(100'000) >> Below(16);
    }
    const std::uint32_t kind = Below(3);
    if (kind == 0) state_->value.Prefetch(addresses);
    if (kind == 1) state_->list.Prefetch(addresses);
    if (kind == 2) state_->map.Prefetch(addresses);
  }

  void Read(const Scope& scope, std::uint32_t kind) {
    if (kind == 0) {
      ASSERT_EQ(Owned(Must(state_->value.Get())), values_[scope]);
    } else if (kind == 1) {
      ASSERT_EQ(ElementsOf(state_->list), lists_[scope]);
    } else if (const std::string key = Name(20); kind == 2) {
      ASSERT_EQ(Owned(Must(state_->map.Get(key))),
                maps_[scope].contains(key) ? std::optional(maps_[scope][key]) : std::nullopt);
    } else {
      std::map<std::string, std::string> entries;
      const auto visit = [&](std::string_view map_key, std::string_view value) {
        if (Below(20) == 0) Prefetch();
        return entries.emplace(map_key, value).second;
      };
      ASSERT_OK(Below(2) == 0 ? state_->map.ForEach(visit)
                              : state_->map.ForEachBackwards({}, {}, visit));
      ASSERT_EQ(entries, maps_[scope]);
    }
  }

  void Write(const Scope& scope) {
    if (const std::uint32_t roll = Below(100); roll < 20) {
      ASSERT_OK(state_->value.Put(*(values_[scope] = Value())));
    } else if (roll < 40) {
      ASSERT_OK(state_->list.Append(lists_[scope].emplace_back(Value())));
    } else if (const std::string key = Name(20); roll < 70) {
      ASSERT_OK(state_->map.Put(key, maps_[scope][key] = Value()));
    } else if (const std::int64_t time = now_ + Below(3'000); roll < 95) {
      ASSERT_OK(state_->timers.Register(time));
      timers_.emplace(time, scope);
    } else {
      ASSERT_OK(state_->value.Clear());
      ASSERT_OK(state_->list.Clear());
      ASSERT_OK(state_->map.Clear());
      values_.erase(scope);
      lists_.erase(scope);
      maps_.erase(scope);
    }
  }

  void FireSome() {
    for (std::uint32_t count = Below(30), kind = Below(4); count > 0 && !timers_.empty(); --count) {
      const Timer timer = *Must(state_->timers.Pop());
      const Scope scope(timer.key, timer.name_space);
      ASSERT_EQ(now_ = timer.time, timers_.begin()->first);
      ASSERT_EQ(timers_.erase({timer.time, scope}), 1U);
      Read(scope, kind);
    }
  }

  void Step() {
    const Scope scope = {Name(300), Name(3)};
    ASSERT_OK(backend_->SetKey(scope.first, GroupOf(scope.first)));
    ASSERT_OK(backend_->SetNamespace(scope.second));
    if (Below(20) == 0) Prefetch();
    const std::uint32_t roll = Below(1'000);
    if (roll < 700) return Write(scope);
    if (roll < 990) return Read(scope, Below(4));
    if (roll < 997) return FireSome();
    if (roll < 998) return Must(backend_->Flush());
    Restore();
  }

  std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
  const std::string noise_ = Noise(4'000, 1);
  TempDir directory_;
  std::unique_ptr<Backend> backend_;
  std::optional<Handles> state_;
  std::uint64_t remote_reads_ = 0;

  std::int64_t now_ = 0;
  std::map<Scope, std::optional<std::string>> values_;
  std::map<Scope, std::vector<std::string>> lists_;
  std::map<Scope, std::map<std::string, std::string>> maps_;
  std::set<std::pair<std::int64_t, Scope>> timers_;
};

TEST_P(PrefetchModel, AgreesWithPlainMaps) {
  Open(nullptr);
  for (int step = 0; step < 6'000; ++step) {
    Step();
    ASSERT_FALSE(HasFailure()) << "at step " << step;
  }
  EXPECT_GT(remote_reads_, 50U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, PrefetchModel, testing::Range(0, 6));

TEST(APrefetch, DoesNothingOnADroppedStateOrAClosedBackend) {
  TestJob job;
  const auto list = Must(ListState<int>::Declare(job[0], {.name = "l"}));
  const auto map = Must(MapState<int, int>::Declare(job[0], {.name = "m"}));
  const std::vector<StateAddress> addresses = {{"key"}};
  ASSERT_OK(job[0].DropState("", "l"));
  list.Prefetch(addresses);
  EXPECT_OK(job[0].SetKey("key"));
  job[0].Close();
  map.Prefetch(addresses);
  EXPECT_ERROR(map.Get(1), kCancelled, "closed");
}

TEST(AList, TellsWhetherItIsInMemory) {
  TestJob job;
  auto list = Must(RawListState::Declare(job[0], {.name = "l"}));
  EXPECT_ERROR(list.IsInMemory(), kInvalidArgument, "no current key");
  job.Enter("key");
  ASSERT_OK(list.Append("a"));
  EXPECT_TRUE(Must(list.IsInMemory()));

  job.Restore(job.Snapshot(), 1);
  list = Must(RawListState::Declare(job[0], {.name = "l"}));
  job.Enter("key");
  EXPECT_FALSE(Must(list.IsInMemory()));
  EXPECT_EQ(ElementsOf(list).size(), 1U);
  EXPECT_TRUE(Must(list.IsInMemory()));
}

}  // namespace
}  // namespace weir::test
