#include "weir/salting.h"

#include <numeric>
#include <set>

#include "windows/batch_model.h"

namespace weir::test {
namespace {

constexpr std::uint32_t kGroups = 128;

// Both phases on every instance of a job.
template <Aggregate A>
class SaltedJob {
 public:
  using Sink = WindowSink<typename CombinedWindows<A>::Output>;

  SaltedJob(WindowShape shape, std::uint32_t parallelism, Sink sink)
      : job(parallelism, {.key_hash = KeyHash::kHost}),
        options_{.shape = shape},
        sink_(std::move(sink)) {
    Declare();
  }

  Arrival Add(std::string_view key, std::int64_t time, const typename A::Input& input) {
    return Must(partial_[Enter(key, salter->Route(key))].Add(time, input));
  }

  // The second phase must wait until the first has caught up.
  void Fire(std::int64_t watermark, std::size_t limit = SIZE_MAX) {
    SetWatermark(job, watermark);
    bool caught_up = true;
    for (auto& windows : partial_) caught_up &= Must(windows.Fire(limit)) < limit;
    if (!caught_up) return;
    for (auto& windows : combined_) Must(windows.Fire(limit));
  }

  // Leaves no key salted.
  void Rescale(std::uint32_t parallelism) {
    const std::int64_t watermark = job[0].clock(TimeDomain::kEventTime);
    job.Restore(job.Snapshot(), parallelism);
    SetWatermark(job, watermark);
    Declare();
  }

  std::vector<Load> Loads() {
    std::vector<Load> loads(job.parallelism());
    for (std::uint32_t i = 0; i < job.parallelism(); ++i) loads[i] = job[i].load();
    return loads;
  }

  TestJob job;
  std::optional<Salter> salter;

 private:
  std::uint32_t Enter(std::string_view key, KeyGroup group) {
    const std::uint32_t instance = InstanceOfGroup(group, job.parallelism(), kGroups);
    Must(job[instance].SetKey(key, group));
    return instance;
  }

  void Declare() {
    salter = Must(Salter::Create({.sub_keys = 8, .parallelism = job.parallelism()}));
    const auto forward = [this](std::string_view key, Window window, const auto& partial) {
      return combined_[Enter(key, salter->Home(key))].Add(window, partial);
    };
    partial_.clear();
    combined_.clear();
    for (std::uint32_t i = 0; i < job.parallelism(); ++i) {
      combined_.push_back(Must(CombinedWindows<A>::Declare(job[i], options_, sink_)));
      partial_.push_back(Must(PartialWindows<A>::Declare(job[i], options_, forward)));
    }
  }

  WindowOptions options_;
  Sink sink_;
  std::vector<PartialWindows<A>> partial_;
  std::vector<CombinedWindows<A>> combined_;
};

WindowSink<Ids> Into(Outcome& outcome) {
  return [&outcome](std::string_view key, Window window, const Ids& ids) {
    outcome.Add(key, window, ids);
    return Status();
  };
}

constexpr auto kIgnore = [](const auto&...) { return Status(); };

class SaltingModel : public ::testing::TestWithParam<int> {};

TEST_P(SaltingModel, AgreesWithAnUnsaltedBatchWhateverIsSaltedAndWhen) {
  std::mt19937_64 random(GetParam());
  for (const WindowShape shape :
       {WindowShape::Tumbling(15), WindowShape::Sliding(20, 5), WindowShape::Sliding(20, 7)}) {
    const std::vector<Event> events = RandomEvents(random, 40);
    Outcome outcome;
    SaltedJob<IdSet> salted(shape, 1 + OneTo(3, random), Into(outcome));
    for (std::uint32_t id = 0; id < events.size(); ++id) {
      const Event& event = events[id];
      salted.Fire(event.watermark, random() % 4);
      if (random() % 200 == 0) salted.Rescale(OneTo(5, random));
      if (random() % 10 == 0) salted.salter->Salt(event.key);
      if (random() % 40 == 0) salted.salter->Unsalt(event.key);
      if (salted.Add(event.key, event.time, id) == Arrival::kLate) outcome.late.push_back(id);
    }
    salted.Fire(INT64_MAX);
    const Outcome expected = Expected({.shape = shape}, events);
    EXPECT_EQ(outcome.late, expected.late);
    EXPECT_EQ(outcome.Sort().results, expected.results);
    EXPECT_EQ(CountEntries(salted.job), 0U);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, SaltingModel, ::testing::Range(0, 8));

TEST(Salting, SubKeysLandOnDifferentInstancesAtEveryParallelism) {
  for (std::uint32_t parallelism = 1; parallelism <= kGroups; ++parallelism) {
    Salter salter = Must(Salter::Create({.sub_keys = 8, .parallelism = parallelism}));
    const std::string key = std::to_string(parallelism);
    salter.Salt(key);
    std::set<std::uint32_t> instances;
    for (int i = 0; i < 16; ++i) {
      instances.insert(InstanceOfGroup(salter.Route(key), parallelism, kGroups));
    }
    EXPECT_EQ(instances.size(), std::min(parallelism, 8U));
    salter.Unsalt(key);
    for (int i = 0; i < 2; ++i) EXPECT_EQ(salter.Route(key), Xxh3KeyGroup(key, kGroups));
  }
}

// The busiest instance's share of all calls on state and timers, in both phases.
double BusiestShare(bool salt) {
  constexpr int kEvents = 40'000;
  std::mt19937_64 random(1);
  std::uint64_t counted = 0;
  SaltedJob<Count> salted(WindowShape::Tumbling(10'000), 8,
                          [&](std::string_view, Window, std::uint64_t count) {
                            counted += count;
                            return Status();
                          });
  for (int time = 0; time < kEvents; ++time) {
    if (salt && time == kEvents / 20) {
      EXPECT_EQ(salted.salter->SaltHotKeys(salted.Loads(), 0.1), std::vector<std::string>{"hot"});
    }
    salted.Add(time % 2 == 0 ? "hot" : std::to_string(random() % 100), time, {});
    if (time % 1000 == 0) salted.Fire(time);
  }
  salted.Fire(INT64_MAX);
  EXPECT_EQ(counted, std::uint64_t{kEvents});
  std::vector<double> work;
  for (const Load& load : salted.Loads())
    work.push_back(static_cast<double>(load.total.operations));
  return std::ranges::max(work) / std::reduce(work.begin(), work.end());
}

TEST(Salting, RelievesTheBusiestOfEightInstances) {
  const double before = BusiestShare(false);
  const double after = BusiestShare(true);
  RecordProperty("shares", std::to_string(before) + " to " + std::to_string(after));
  EXPECT_GT(before, 0.5);
  EXPECT_LT(after, 0.2);
}

TEST(Salting, HotKeysAreNamedAndResultsSurviveRescaleAndUnsalting) {
  using Longest = Max<std::string>;
  using ByKeyAndStart = std::map<std::pair<std::string, std::int64_t>, std::string>;
  std::mt19937_64 random(34);
  ByKeyAndStart expected;
  ByKeyAndStart results;
  SaltedJob<Longest> salted(WindowShape::Tumbling(7000), 8,
                            [&](std::string_view key, Window window, const std::string& value) {
                              const ByKeyAndStart::key_type place(key, window.start);
                              EXPECT_TRUE(results.emplace(place, value).second);
                              return Status();
                            });
  int time = 0;
  const auto feed = [&] {
    for (const int end = time + 5000; time < end; ++time) {
      const bool heavy = time % 100 == 1;
      const std::string key = time % 2 == 0 ? "busy" : heavy ? "heavy" : std::to_string(time % 97);
      const std::string value =
          std::to_string(random() % 1'000'000) + std::string(heavy ? 900 : 0, 'x');
      salted.Add(key, time, value);
      std::string& greatest = expected[{key, time / 7000 * 7000}];
      greatest = std::max(greatest, value);
    }
    salted.Fire(time - 1);
  };

  feed();
  const auto load_at = [&](std::string_view key) {
    return salted.job[salted.job.InstanceOf(key)].load();
  };
  EXPECT_EQ(load_at("busy").by_operations.at(0).key, "busy");
  EXPECT_EQ(load_at("heavy").by_bytes.at(0).key, "heavy");
  EXPECT_EQ(salted.salter->SaltHotKeys(salted.Loads(), 0.25), std::vector<std::string>{"busy"});
  feed();
  salted.Rescale(3);
  salted.salter->Salt("busy");
  feed();
  salted.salter->Unsalt("busy");
  feed();
  salted.Fire(INT64_MAX);
  EXPECT_EQ(results, expected);
  EXPECT_EQ(CountEntries(salted.job), 0U);
}

TEST(Salting, WhatDependsOnOrderIsRefusedWithTheReason) {
  TestJob job(1, {.key_hash = KeyHash::kHost});
  const WindowOptions tumbling{.shape = WindowShape::Tumbling(10)};
  EXPECT_ERROR(PartialWindows<IdList>::Declare(job[0], tumbling, kIgnore), kInvalidArgument,
               "associative and commutative", "order");
  EXPECT_ERROR(CombinedWindows<Sum<double>>::Declare(job[0], tumbling, kIgnore), kInvalidArgument,
               "associative and commutative");
  EXPECT_ERROR(PartialWindows<Count>::Declare(job[0], {.shape = WindowShape::Session(10)}, kIgnore),
               kInvalidArgument, "sessions cannot be salted", "all events of its key");
  EXPECT_ERROR(CheckSaltable({.shape = tumbling.shape, .allowed_lateness = 1}), kInvalidArgument,
               "counted twice");
  Must(ListState<int>::Declare(job[0], {"join", "left"}));
  EXPECT_ERROR(PartialWindows<Count>::Declare(job[0], tumbling, kIgnore), kInvalidArgument,
               "'join/left'", "order", "no combiner");
}

TEST(Salting, PartialsAreNeverTakenForWholeResults) {
  SaltedJob<Count> salted(WindowShape::Tumbling(10), 1, kIgnore);
  salted.job.Restore(salted.job.Snapshot(), 1);
  const WindowOptions options{.shape = WindowShape::Tumbling(10)};
  EXPECT_ERROR(AggregatingWindows<Count>::Declare(salted.job[0], options, kIgnore), kIncompatible,
               "salted");
  auto combined = Must(CombinedWindows<Count>::Declare(salted.job[0], options, kIgnore));
  Must(salted.job[0].SetKey("k", 0));
  EXPECT_ERROR(combined.Add({0, 20}, 1), kInvalidArgument, "size 10");
}

TEST(Salting, BadOptionsAreRefused) {
  EXPECT_ERROR(Salter::Create({.sub_keys = 0}), kInvalidArgument, "sub-key");
  EXPECT_ERROR(Salter::Create({.parallelism = 0}), kInvalidArgument, "parallelism 0");
  EXPECT_ERROR(Salter::Create({.parallelism = 129}), kInvalidArgument, "128 key groups");
}

}  // namespace
}  // namespace weir::test
