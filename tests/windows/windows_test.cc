#include "weir/windows.h"

#include <functional>
#include <limits>

#include "windows/batch_model.h"

namespace weir::test {
namespace {

using Shape = WindowShape;
using Buffered = BufferingWindows<std::uint32_t>;

// Windows of one type on all instances of a job, and all that they have given.
template <typename Windows>
class WindowJob {
 public:
  explicit WindowJob(WindowOptions options, std::uint32_t parallelism = 1,
                     BackendOptions backend = {})
      : job(parallelism, std::move(backend)), options_(std::move(options)) {
    Declare();
  }

  void Add(std::string_view key, std::int64_t time) {
    const std::uint32_t id = next_id_++;
    Windows& windows = windows_[job.Enter(key)];
    const std::uint64_t late_before = windows.late_events();
    const bool late = Must(windows.Add(time, id)) == Arrival::kLate;
    EXPECT_EQ(windows.late_events() - late_before, late ? 1U : 0U);
    if (late) outcome.late.push_back(id);
  }

  std::size_t Fire(std::int64_t watermark, std::size_t limit = SIZE_MAX) {
    SetWatermark(job, watermark_ = watermark);
    std::size_t timers = 0;
    for (Windows& windows : windows_) timers += Must(windows.Fire(limit));
    return timers;
  }

  void Rescale(std::uint32_t parallelism) {
    job.Restore(job.Snapshot(), parallelism);
    SetWatermark(job, watermark_);
    Declare();
  }

  TestJob job;
  Outcome outcome;

 private:
  void Declare() {
    const auto sink = [this](std::string_view key, Window window, const auto& result) {
      Ids ids;
      if constexpr (std::same_as<Windows, Buffered>) {
        ids = Must(result.Get());
      } else {
        ids = result;
      }
      if (options_.shape.kind == Shape::Kind::kSession) std::ranges::sort(ids);
      outcome.Add(key, window, ids);
      return Status();
    };
    windows_.clear();
    for (std::uint32_t i = 0; i < job.parallelism(); ++i) {
      windows_.push_back(Must(Windows::Declare(job[i], options_, sink)));
    }
  }

  WindowOptions options_;
  std::vector<Windows> windows_;
  std::int64_t watermark_ = INT64_MIN;
  std::uint32_t next_id_ = 0;
};

using SetJob = WindowJob<AggregatingWindows<IdSet>>;
using Results = decltype(Outcome::results);

// Fires late and in small portions, and now and then rescales.
template <typename Windows>
void CheckAgainstBatch(const WindowOptions& options, const std::vector<Event>& events,
                       std::mt19937_64& random) {
  WindowJob<Windows> windows(options, OneTo(3, random));
  const std::uint64_t diligence = random() % 4;
  for (const Event& event : events) {
    windows.Fire(event.watermark, diligence == 3 ? SIZE_MAX : random() % (diligence + 1));
    if (random() % 200 == 0) windows.Rescale(OneTo(3, random));
    windows.Add(event.key, event.time);
  }
  windows.Fire(INT64_MAX);
  const Outcome expected = Expected(options, events);
  EXPECT_EQ(windows.outcome.late, expected.late);
  EXPECT_EQ(windows.outcome.Sort().results, expected.results);
  EXPECT_EQ(CountEntries(windows.job), 0U);
}

class WindowModel : public ::testing::TestWithParam<int> {};

TEST_P(WindowModel, AgreesWithABatchAcrossRescales) {
  std::mt19937_64 random(GetParam());
  const auto up_to = [&](std::uint32_t most) -> std::int64_t { return OneTo(most, random); };
  const std::int64_t slide = up_to(6);
  for (const Shape shape :
       {Shape::Tumbling(up_to(20)), Shape::Sliding(slide * up_to(5), slide),
        Shape::Sliding(up_to(24), slide), Shape::Session(up_to(3)), Shape::Session(up_to(12))}) {
    const WindowOptions options{.shape = shape,
                                .allowed_lateness = random() % 2 == 0 ? 0 : up_to(30)};
    SCOPED_TRACE(::testing::Message()
                 << shape.size << '/' << shape.slide << ", lateness " << options.allowed_lateness);
    const std::vector<Event> events = RandomEvents(random, random() % 2 == 0 ? 20 : 200);
    CheckAgainstBatch<AggregatingWindows<IdSet>>(options, events, random);
    if (random() % 2 == 0) {
      CheckAgainstBatch<AggregatingWindows<IdList>>(options, events, random);
    } else {
      CheckAgainstBatch<Buffered>(options, events, random);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, WindowModel, ::testing::Range(0, 16));

TEST(Windows, AreAlignedToTheEpochAndFireAtTheirLastInstant) {
  SetJob windows({.shape = Shape::Sliding(10, 5)});
  for (const int time : {-1, 0, 4, 5}) windows.Add("k", time);
  windows.Fire(3);
  EXPECT_EQ(windows.outcome.results, (Results{{"k", -10, 0, {0}}}));
  windows.Fire(4);
  windows.Add("k", 4);
  windows.Add("k", -1);
  windows.Fire(14);
  EXPECT_EQ(windows.outcome.results, (Results{{"k", -10, 0, {0}},
                                              {"k", -5, 5, {0, 1, 2}},
                                              {"k", 0, 10, {1, 2, 3, 4}},
                                              {"k", 5, 15, {3}}}));
  EXPECT_EQ(windows.outcome.late, Ids{5});
}

TEST(Windows, SessionsThatTouchMergeAndFireInTheOrderOfTheirEnds) {
  SetJob windows({.shape = Shape::Session(10)});
  for (const int time : {0, 20, 10, 31}) windows.Add("a", time);
  windows.Add("b", 15);
  windows.Fire(100);
  EXPECT_EQ(windows.outcome.results,
            (Results{{"b", 15, 25, {4}}, {"a", 0, 30, {0, 1, 2}}, {"a", 31, 41, {3}}}));
}

TEST(Windows, AllowedLatenessGivesTheWholeResultAgainUntilTheClosing) {
  SetJob windows({.shape = Shape::Tumbling(10), .allowed_lateness = 5});
  windows.Add("k", 1);
  windows.Fire(13);
  windows.Add("k", 2);
  windows.Fire(14);
  windows.Add("k", 3);
  EXPECT_EQ(windows.outcome.results, (Results{{"k", 0, 10, {0}}, {"k", 0, 10, {0, 1}}}));
  EXPECT_EQ(windows.outcome.late, Ids{2});
  EXPECT_EQ(CountEntries(windows.job), 0U);
}

TEST(Windows, ExtremeTimesFireInOrderAtTheFinalWatermark) {
  const std::vector<Event> events = {
      {"k", INT64_MAX}, {"k", 1}, {"k", INT64_MIN}, {"k", 0}, {"k", -1}};
  for (const Shape shape :
       {Shape::Tumbling(1), Shape::Tumbling(10), Shape::Tumbling(INT64_MAX), Shape::Sliding(4, 2),
        Shape::Sliding(INT64_MAX, INT64_MAX / 3), Shape::Sliding(INT64_MAX - 1, INT64_MAX / 2),
        Shape::Session(1), Shape::Session(INT64_MAX)}) {
    for (const std::int64_t lateness : {std::int64_t{0}, INT64_MAX}) {
      const WindowOptions options{.shape = shape, .allowed_lateness = lateness};
      SetJob windows(options);
      for (const Event& event : events) {
        windows.Add(event.key, event.time);
        windows.Fire(INT64_MIN);
      }
      windows.Fire(INT64_MAX);
      EXPECT_TRUE(std::ranges::is_sorted(windows.outcome.results, {},
                                         [](const auto& result) { return std::get<2>(result); }));
      EXPECT_EQ(windows.outcome.Sort().results, Expected(options, events).results) << shape.size;
      windows.Add("k", INT64_MAX);
      EXPECT_EQ(windows.outcome.late, Ids{5});
      EXPECT_EQ(CountEntries(windows.job), 0U);
    }
  }
}

TEST(Windows, UntouchedWindowsCloseOnceAfterARescale) {
  std::vector<Event> events;
  events.reserve(600);
  for (int i = 0; i < 600; ++i) events.push_back({std::to_string(i % 200), i % 70});
  for (const Shape shape : {Shape::Tumbling(20), Shape::Sliding(20, 5), Shape::Session(10)}) {
    const WindowOptions options{.shape = shape};
    SetJob windows(options, 2);
    for (const Event& event : events) windows.Add(event.key, event.time);
    windows.Rescale(5);
    EXPECT_EQ(windows.Fire(50, 7), 5U * 7);
    windows.Rescale(3);
    windows.Fire(100);
    EXPECT_EQ(windows.outcome.Sort().results, Expected(options, events).results);
    EXPECT_EQ(CountEntries(windows.job), 0U);
  }
}

// Counts events, and adds up what it is given.
struct Counting {
  Counting(Backend& backend, Shape shape)
      : windows(Must(AggregatingWindows<Count>::Declare(
            backend, {.shape = shape}, [this](std::string_view, Window, std::uint64_t count) {
              ++results;
              events += count;
              return Status();
            }))) {}

  AggregatingWindows<Count> windows;
  std::uint64_t results = 0;
  std::uint64_t events = 0;
};

// What a backend has done so far, whatever the machine's speed.
std::uint64_t Work(const Backend& backend) {
  const Metrics metrics = backend.metrics();
  return backend.load().total.operations + metrics.disk_reads + metrics.rows_skipped;
}

TEST(Windows, ClosingManyWindowsKeepsMemoryAndCostFlat) {
  constexpr int kRounds = 10;
  constexpr int kPerRound = 10'000;
  const MemoryBudget budget(4 << 20);
  TestJob job(1, {.memory = budget});
  std::optional<Counting> counting(std::in_place, job[0], Shape::Tumbling(10));
  std::vector<std::uint64_t> costs;
  std::uint64_t closed = 0;
  for (std::int64_t time = 0; costs.size() < kRounds;) {
    const std::uint64_t before = Work(job[0]);
    for (int i = 0; i < kPerRound; ++i, time += 10) {
      job.Enter(std::to_string(i % 100));
      Must(counting->windows.Add(time, {}));
      SetWatermark(job, time - 10'000);
      closed += Must(counting->windows.Fire());
    }
    costs.push_back(Work(job[0]) - before);
    EXPECT_LE(budget.used(), budget.capacity());
    const SavedSnapshot snapshot = job.Snapshot();
    if (costs.size() != kRounds / 2) continue;
    job.Restore(snapshot, 1);
    counting.emplace(job[0], Shape::Tumbling(10));
  }
  EXPECT_LE(std::ranges::max(costs), costs[1] * 5 / 4);
  SetWatermark(job, INT64_MAX);
  EXPECT_EQ(closed + Must(counting->windows.Fire()), std::uint64_t{kRounds} * kPerRound);
  EXPECT_EQ(CountEntries(job), 0U);
}

TEST(Windows, AnEventInAnOpenWindowMakesFewCalls) {
  for (const auto& [shape, calls] : {std::pair{Shape::Tumbling(1000), 2U},
                                     {Shape::Sliding(8000, 1000), 2U},
                                     {Shape::Session(10), 4U}}) {
    TestJob job;
    Counting counting(job[0], shape);
    job.Enter("k");
    Must(counting.windows.Add(0, {}));
    const std::uint64_t before = job[0].load().total.operations;
    for (int time = 1; time <= 100; ++time) Must(counting.windows.Add(time, {}));
    EXPECT_EQ(job[0].load().total.operations - before, 100 * calls);
  }
}

// Opens sessions from the latest to the earliest, then joins each to all the earlier ones, or all
// the later ones. Returns the calls and bytes that it took.
GroupLoad OpenAndJoinSessions(std::int64_t sessions, bool forwards) {
  WindowJob<Buffered> windows({.shape = Shape::Session(10)});
  for (std::int64_t i = sessions - 1; i >= 0; --i) windows.Add("k", i * 20);
  for (std::int64_t i = 1; i < sessions; ++i) {
    windows.Add("k", (forwards ? i : sessions - i) * 20 - 10);
  }
  windows.Fire(INT64_MAX);
  EXPECT_EQ(windows.outcome.results.size(), 1U);
  EXPECT_EQ(std::ssize(std::get<Ids>(windows.outcome.results.at(0))), 2 * sessions - 1);
  EXPECT_EQ(CountEntries(windows.job), 0U);
  GroupLoad load = windows.job[0].load().total;
  load.bytes += windows.job.Total(&Metrics::bytes_to_rocksdb);
  return load;
}

TEST(Windows, OneKeyWithManySessionsCostsTheSameForEach) {
  for (const bool forwards : {true, false}) {
    const GroupLoad few = OpenAndJoinSessions(500, forwards);
    const GroupLoad many = OpenAndJoinSessions(5000, forwards);
    EXPECT_LE(many.operations, few.operations * 11);
    EXPECT_LE(many.bytes, few.bytes * 11);
  }
}

TEST(Windows, TheirNamespacesHaveASchema) {
  SetJob windows({.shape = Shape::Tumbling(10)});
  windows.Add("k", 13);
  EntryCursor entries = Must(windows.job.Freeze()[0].Wait()).Entries("windows", "contents");
  const StateEntry* entry = Must(entries.Next());
  ASSERT_NE(entry, nullptr);
  EXPECT_EQ(entry->state->namespace_schema.type, "struct<start:i64,end:i64>");
  EXPECT_EQ(entry->name_space, Encoded(Window{10, 20}));
}

Status DeclareCounts(Backend& backend, const WindowOptions& options) {
  return AggregatingWindows<Count>::Declare(backend, options, [](auto...) { return Status(); })
      .status();
}

TEST(Windows, BadOptionsAreRefused) {
  TestJob job;
  EXPECT_ERROR(DeclareCounts(job[0], {}), kInvalidArgument, "size must be positive");
  EXPECT_ERROR(DeclareCounts(job[0], {.shape = Shape::Session(-1)}), kInvalidArgument, "gap", "-1");
  EXPECT_ERROR(DeclareCounts(job[0], {.shape = Shape::Sliding(5, 0)}), kInvalidArgument, "slide");
  EXPECT_ERROR(DeclareCounts(job[0], {.shape = Shape::Sliding(86'400'000, 1)}), kLimitExceeded,
               "86400000 windows");
  EXPECT_ERROR(DeclareCounts(job[0], {.shape = Shape::Tumbling(5), .allowed_lateness = -1}),
               kInvalidArgument, "lateness");
  EXPECT_ERROR(Buffered::Declare(job[0], {.shape = Shape::Tumbling(5)}, nullptr), kInvalidArgument,
               "sink");
  EXPECT_TRUE(job[0].states().empty());
}

TEST(Windows, AnotherShapeIsRefusedAfterARestore) {
  TestJob job;
  ASSERT_OK(DeclareCounts(job[0], {.shape = Shape::Tumbling(10)}));
  job.Restore(job.Snapshot(), 1);
  EXPECT_ERROR(DeclareCounts(job[0], {.shape = Shape::Tumbling(20)}), kIncompatible, "tumbling 10",
               "tumbling 20");
  EXPECT_ERROR(DeclareCounts(job[0], {.shape = Shape::Session(10)}), kIncompatible, "session 10");
  EXPECT_OK(DeclareCounts(job[0], {.owner = "other", .shape = Shape::Session(10)}));
  EXPECT_OK(DeclareCounts(job[0], {.shape = Shape::Tumbling(10)}));
}

TEST(Windows, ASinkMayUseOtherStateAndItsFailureIsReturned) {
  TestJob job;
  const auto total = Must(AggregatingState<Sum<int>>::Declare(job[0], {"job", "total"}));
  auto windows = Must(BufferingWindows<int>::Declare(
      job[0], {.shape = Shape::Tumbling(10)},
      [&](std::string_view, Window window, const ListState<int>& elements) {
        const int first = Must(elements.Get()).front();
        Must(job[0].SetNamespace({}));
        return window.start == 0 ? total.Add(first) : Status(StatusCode::kIoError, "full");
      }));
  job.Enter("k");
  Must(windows.Add(1, 7));
  SetWatermark(job, 9);
  ASSERT_OK(windows.Fire());
  EXPECT_EQ(CountEntries(job), 1U);
  job.Enter("k");
  EXPECT_EQ(Must(total.Get()), 7);
  Must(windows.Add(11, 8));
  SetWatermark(job, 19);
  EXPECT_ERROR(windows.Fire(), kIoError, "full");
}

TEST(Windows, NoSnapshotLacksAResultThatTheSinkRefused) {
  for (const Shape shape : {Shape::Tumbling(10), Shape::Sliding(10, 5), Shape::Session(10)}) {
    TestJob job;
    const auto refuse = [](std::string_view, Window, std::uint64_t) {
      return Status(StatusCode::kIoError, "full");
    };
    auto windows = Must(AggregatingWindows<Count>::Declare(job[0], {.shape = shape}, refuse));
    job.Enter("k");
    Must(windows.Add(1, {}));
    SetWatermark(job, 100);
    EXPECT_ERROR(windows.Fire(), kIoError, "full");
    EXPECT_ERROR(job[0].Snapshot(), kIoError, "sink of windows 'windows'", "full");
  }
}

TEST(Windows, ASinkThatThrowsStopsTheBackend) {
  for (const bool out_of_memory : {true, false}) {
    TestJob job;
    auto windows = Must(
        AggregatingWindows<Sum<int>>::Declare(job[job.Enter("key")], {.shape = Shape::Tumbling(10)},
                                              [&](std::string_view, Window, int) -> Status {
                                                if (out_of_memory) throw std::bad_alloc();
                                                throw std::range_error("the application's");
                                              }));
    Must(windows.Add(1, 1));
    SetWatermark(job, 100);
    if (out_of_memory) {
      EXPECT_ERROR(windows.Fire(), kOutOfMemory);
    } else {
      EXPECT_THROW(std::ignore = windows.Fire(), std::range_error);
    }
    EXPECT_FALSE(job[0].Snapshot().ok());
  }
}

template <Aggregate A>
auto FoldInTwoParts(const std::vector<typename A::Input>& inputs) {
  typename A::Accumulator parts[2] = {};
  for (std::size_t i = 0; i < inputs.size(); ++i) A::Add(parts[i % 2], inputs[i]);
  A::Merge(parts[0], parts[1]);
  return A::Finish(parts[0]);
}

TEST(Combiners, GiveOneResultInEveryOrder) {
  static_assert(Combiner<Count> && Combiner<Sum<int>> && Combiner<Min<double>>);
  static_assert(!Combiner<Sum<double>> && !Combiner<IdList>);
  EXPECT_EQ(FoldInTwoParts<Count>({{}, {}, {}}), 3U);
  EXPECT_EQ(FoldInTwoParts<Sum<std::int64_t>>({INT64_MAX, -5, 1}), INT64_MAX - 4);
  EXPECT_EQ(FoldInTwoParts<Min<int>>({5, 3, 4}), 3);
  EXPECT_EQ(FoldInTwoParts<Max<int>>({-5}), -5);
  EXPECT_EQ(FoldInTwoParts<Max<std::string>>({"a", "c", "b"}), "c");
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_EQ(FoldInTwoParts<Min<double>>({nan, 1}), 1);
  EXPECT_EQ(FoldInTwoParts<Min<double>>({1, nan}), 1);
}

}  // namespace
}  // namespace weir::test
