// Uses all of the C++ headers, each name as a program would. Only ever add to this file.

#include <filesystem>

#include "support/assertions.h"
#include "support/files.h"
#include "weir/backend.h"
#include "weir/operator_state.h"
#include "weir/repository.h"
#include "weir/salting.h"
#include "weir/state.h"
#include "weir/timers.h"
#include "weir/windows.h"

namespace weir::test {
namespace {

template <typename Enum>
constexpr bool CountsFromZero(std::initializer_list<Enum> values) {
  int next = 0;
  for (const Enum value : values) {
    if (static_cast<int>(value) != next++) return false;
  }
  return true;
}

static_assert(CountsFromZero({StatusCode::kOk, StatusCode::kInvalidArgument, StatusCode::kNotFound,
                              StatusCode::kAlreadyExists, StatusCode::kIncompatible,
                              StatusCode::kLimitExceeded, StatusCode::kCorruption,
                              StatusCode::kIoError, StatusCode::kCancelled}));
static_assert(
    CountsFromZero({StateKind::kValue, StateKind::kList, StateKind::kMap, StateKind::kReducing,
                    StateKind::kAggregating, StateKind::kEventTimers, StateKind::kProcessingTimers,
                    StateKind::kSplitList, StateKind::kUnionList, StateKind::kBroadcastMap}));
static_assert(CountsFromZero({TimeDomain::kEventTime, TimeDomain::kProcessingTime}));
static_assert(CountsFromZero({KeyHash::kXxh3, KeyHash::kFlink, KeyHash::kHost}));
static_assert(CountsFromZero({WriteOutcome::kWritten, WriteOutcome::kUnchanged,
                              WriteOutcome::kStale}));
static_assert(CountsFromZero({Redistribution::kSplit, Redistribution::kUnion}));
static_assert(CountsFromZero({Arrival::kAccepted, Arrival::kLate}));
static_assert(CountsFromZero({WindowShape::Kind::kTumbling, WindowShape::Kind::kSliding,
                              WindowShape::Kind::kSession}));
static_assert(kMaxKeyBytes >= 1 << 20 && kMaxValueBytes >= 256 << 20 && kMaxKeyGroups >= 32768);
static_assert(MemoryBudget::kMinimumShare > 0);

// Designated initializers pin the names of the fields, and their order.
[[maybe_unused]] void NameTheFieldsOfResults() {
  (void)Metrics{
      .states =
          {{.owner = {}, .name = {}, .written = 0, .skipped_unchanged = 0, .skipped_stale = 0}},
      .bytes_offered = 0,
      .bytes_accepted = 0,
      .bytes_to_rocksdb = 0,
      .bytes_drained = 0,
      .bytes_compacted = 0,
      .memory_reads = 0,
      .disk_reads = 0,
      .rows_skipped = 0,
      .drains = 0,
      .compactions = 0,
      .stalls = 0,
      .stall_time = {},
      .drain_cpu_time = {},
      .compaction_cpu_time = {},
      .memory_bytes = 0,
      .disk_bytes = 0,
      .disk_files = 0,
      .disk_rows = 0};
  (void)Load{.total = {.operations = 0, .bytes = 0},
             .groups = {},
             .by_operations = {{.key = {}, .group = 0, .weight = 0}},
             .by_bytes = {}};
  (void)Timer{.time = 0, .group = 0, .key = {}, .name_space = {}};
  (void)CutFile{.id = {}, .size = 0, .path = {}};
  (void)StateEntry{.state = nullptr,
                   .group = 0,
                   .key = {},
                   .name_space = {},
                   .map_key = {},
                   .value = {},
                   .time = 0};
  (void)SnapshotInfo{.id = SnapshotId{0},
                     .uri = {},
                     .published = {},
                     .operators = {},
                     .bytes = 0,
                     .uploaded_bytes = 0};
  (void)Collected{.expired_snapshots = 0, .abandoned_snapshots = 0, .files = 0, .bytes = 0};
}

struct Offer {
  double price = 0;
  std::int32_t stock = 0;
  WEIR_FIELDS(Offer, price, stock);
  static constexpr std::uint32_t kSchemaVersion = 2;
};
static_assert(Serializable<Offer> && Serializable<Bytes> && Aggregate<Count> && Combiner<Max<int>>);

class CppApi : public ::testing::Test {
 protected:
  CppApi() { Must(backend->SetKey("k")); }

  TempDir directory;
  BackendOptions options{.directory = directory.path(),
                         .operator_id = "op",
                         .instance = 0,
                         .parallelism = 1,
                         .key_groups = 16,
                         .key_hash = KeyHash::kXxh3,
                         .key_schema = {.type = "string", .version = 1},
                         .groups = KeyGroupRange{.begin = 0, .end = 16},
                         .memory = MemoryBudget(8 << 20),
                         .max_union_bytes = 1 << 20};
  std::unique_ptr<Backend> backend = Must(Backend::Open(options));
  const std::vector<std::string> other_namespace = {"other"};
};

TEST_F(CppApi, StatusKeyGroupsAndSerializers) {
  const auto twice = [](FunctionRef<Result<int>()> make) -> Result<int> {
    WEIR_RETURN_IF_ERROR(make().status());
    WEIR_ASSIGN_OR_RETURN(const int value, make());
    return 2 * value;
  };
  EXPECT_EQ(*twice([] { return 2; }), 4);
  const Status failure =
      twice([] { return Status(StatusCode::kIoError, "no"); }).status().WithContext("here");
  EXPECT_TRUE(!failure.ok() && failure.code() == StatusCode::kIoError);
  EXPECT_EQ(failure.message(), "here: no");
  EXPECT_EQ(Status().ToString(), "ok");

  const KeyGroupRange range = RangeOfInstance(1, 2, 16).Intersect(backend->groups());
  EXPECT_TRUE(range.size() == 8 && range.Contains(8) && !range.empty());
  EXPECT_EQ(InstanceOfGroup(8, 2, 16), 1U);
  EXPECT_EQ(FlinkKeyGroup(std::int64_t{97}, 16), FlinkKeyGroup(std::int32_t{97}, 16));
  EXPECT_EQ(FlinkKeyGroup("a", 16), FlinkKeyGroup(97, 16));

  std::string bytes;
  Encode(Offer{1, 2}, bytes);
  Offer offer;
  EXPECT_TRUE(Decode(bytes, offer) && Encoded(offer) == bytes);
  EXPECT_EQ(SchemaOf<Offer>(),
            (Schema{StructType({FieldType{.name = "price", .type = "f64"}, {"stock", "i32"}}), 2}));
  bytes = Encoded(Bytes{.data = ""});
  for (const char* text : {"a", "b"}) AppendNestedString(text, bytes);
  std::string_view in = bytes;
  std::string scratch;
  EXPECT_TRUE(SkipNestedString(in) && ReadNestedString(in, scratch) == "b");
}

TEST_F(CppApi, RawState) {
  const StateDescriptor descriptor{
      .owner = "o",
      .name = "v",
      .kind = StateKind::kValue,
      .value_schema = {"string"},
      .map_key_schema = {},
      .namespace_schema = {},
      .ttl = Ttl{.duration = 9, .domain = TimeDomain::kEventTime, .refresh_on_read = true},
      .indexed_fields = {"value"},
      .host_data = "mine"};
  const Migration keep = [](const StateDescriptor&, std::string_view old, std::string& out) {
    out += old;
    return Status();
  };
  const RawWriteFilter filter{.clock = 0, .skip_equal_bytes = true, .judge = {}};
  const auto value = Must(RawValueState::Declare(*backend, descriptor, keep));
  EXPECT_EQ(backend->states(), std::vector{descriptor});
  backend->SetEventTime(1);
  Must(value.Put("a"));
  value.Prefetch(std::vector<std::string_view>{"k"});
  Must(value.MergeNamespaces(other_namespace,
                             [](std::string&, std::string_view) { return Status(); }));
  EXPECT_EQ(Must(value.Put(*Must(value.Get()), filter, 1)), WriteOutcome::kUnchanged);
  Must(value.Clear());

  std::string seen;
  const auto see = [&](const auto&... parts) { return (seen.append(parts), ...), true; };
  const auto list = Must(RawListState::Declare(*backend, {"o", "l"}, keep));
  Must(list.Append("b"));
  Must(list.MergeNamespaces(other_namespace));
  Must(list.ForEach(see));
  Must(list.Clear());

  const auto map = Must(RawMapState::Declare(*backend, {"o", "m"}, keep));
  Must(map.Put("c", "d"));
  Must(map.Put("e", *Must(map.Get("c")), filter, 1));
  Must(map.ForEach("c", "e", see));
  Must(map.Remove("c"));
  Must(map.ForEach(RawMapState::Visitor(see)));
  Must(backend->ForEachKey("o", "m", see));
  Must(map.Clear());
  Must(backend->DropState("o", "m"));

  const auto parts =
      Must(OperatorListState::Declare(*backend, {"o", "p"}, Redistribution::kSplit, keep));
  Must(parts.Append("f"));
  see(Must(parts.Get()).at(0));
  Must(parts.Clear());
  const auto rules = Must(BroadcastState::Declare(*backend, {"o", "r"}, keep));
  Must(rules.Put("g", "h"));
  Must(rules.ForEach(see));
  Must(rules.Remove("g"));
  EXPECT_EQ(Must(rules.Get("g")), std::nullopt);
  Must(rules.Clear());
  EXPECT_EQ(seen, "bcdedkfgh");
}

TEST_F(CppApi, TypedState) {
  const auto filter = WriteFilter<Offer>()
                          .SkipStale(1)
                          .SkipUnchanged()
                          .SkipUnchanged(&Offer::price)
                          .SkipIf([](const Offer&, const Offer& next) { return next.price < 0; },
                                  WriteOutcome::kStale);
  EXPECT_EQ(filter.raw().clock, 1);
  const auto value = Must(ValueState<Offer>::Declare(*backend, {.name = "v"}, Migration()));
  Must(value.Put({1, 1}));
  value.Prefetch(std::vector<std::string_view>{"k"});
  EXPECT_EQ(Must(value.Put({-1, 1}, filter, 1)), WriteOutcome::kStale);
  Must(value.Update([](Offer& offer) { ++offer.price; }, filter, 2));
  EXPECT_EQ(Must(value.Get())->price, 2);
  Must(value.Clear());

  int sum = 0;
  const auto list = Must(ListState<int>::Declare(*backend, {.name = "l"}, Migration()));
  Must(list.Append(1));
  Must(list.MergeNamespaces(other_namespace));
  Must(list.ForEach([&](int element) { sum += element; }));
  EXPECT_EQ(Must(list.Get()).size(), 1U);
  Must(list.Clear());

  const auto map = Must(MapState<int, Offer>::Declare(*backend, {.name = "m"}, Migration()));
  Must(map.Put(10, {}));
  Must(map.Put(100, *Must(map.Get(10)), filter, 1));
  Must(map.ForEach(10, 100, [&](int key, const Offer&) { sum += key; }));
  Must(map.Remove(10));
  Must(map.ForEach([&](int key, const Offer&) { return (sum += key) > 0; }));
  Must(map.Clear());

  const auto use = [&](const auto& state) {
    for (const int input : {1000, 2000}) Must(state.Add(input));
    Must(state.MergeNamespaces(other_namespace));
    sum += *Must(state.Get());
    Must(state.Clear());
  };
  use(Must(ReducingState<int>::Declare(*backend, {.name = "r"}, std::plus(), Migration())));
  use(Must(AggregatingState<Min<int>>::Declare(*backend, {.name = "a"}, {}, Migration())));
  EXPECT_EQ(sum, 4111);
}

TEST_F(CppApi, TimersAndWindows) {
  const auto timers =
      Must(TimerQueue::Declare(*backend, {.name = "t"}, TimeDomain::kProcessingTime));
  Must(backend->SetNamespace("n"));
  for (const int time : {1, 2, 3}) Must(timers.Register(time));
  Must(timers.Delete(1));
  EXPECT_EQ(Must(timers.Peek())->time, 2);
  EXPECT_EQ(Must(timers.Pop())->group, Xxh3KeyGroup("k", 16));
  backend->AdvanceClock(TimeDomain::kProcessingTime, 3);
  EXPECT_EQ(Must(timers.Fire([](std::int64_t) { return Status(); }, 5)), 1U);
  EXPECT_TRUE(backend->key() == "k" && backend->name_space() == "n");
  EXPECT_EQ(backend->clock(TimeDomain::kProcessingTime), 3);

  std::int64_t length = 0;
  const auto sink = [&](std::string_view, Window window, const auto&) {
    length += window.end - window.start;
    return Status();
  };
  const auto use = [&](auto windows) {
    const std::int64_t now = std::max<std::int64_t>(0, backend->clock(TimeDomain::kEventTime));
    EXPECT_EQ(Must(windows.Add(now, 1)), Arrival::kAccepted);
    backend->AdvanceClock(TimeDomain::kEventTime, now + 1000);
    EXPECT_GT(Must(windows.Fire(9)), windows.late_events());
  };
  use(Must(AggregatingWindows<Sum<int>>::Declare(
      *backend, {.owner = "a", .shape = WindowShape::Sliding(4, 2), .allowed_lateness = 1}, sink,
      {})));
  use(Must(BufferingWindows<int>::Declare(*backend, {"b", WindowShape::Session(10)}, sink)));

  backend->Close();
  options.key_hash = KeyHash::kHost;
  backend = Must(Backend::Open(options));
  Salter salter = Must(Salter::Create({.sub_keys = 2, .parallelism = 1, .key_groups = 16}));
  salter.Salt("k");
  salter.Unsalt("k");
  EXPECT_TRUE(salter.SaltHotKeys(std::vector{backend->load()}, 0.5).empty());
  EXPECT_EQ(salter.Route("k"), salter.Home("k"));
  Must(backend->SetKey("k", salter.Home("k")));
  const WindowOptions tumbling{.shape = WindowShape::Tumbling(100)};
  Must(CheckSaltable(tumbling));
  auto combined = Must(CombinedWindows<Sum<int>>::Declare(*backend, tumbling, sink, {}));
  const WindowSink<int> forward = [&](auto, Window window, int part) {
    return combined.Add(window, part);
  };
  use(Must(PartialWindows<Sum<int>>::Declare(*backend, tumbling, forward, {})));
  Must(combined.Fire(9));
  EXPECT_EQ(length, 2 * 4 + 10 + 100);
}

TEST_F(CppApi, CutsAndRepositories) {
  const std::stop_token never;
  Must(Must(RawValueState::Declare(*backend, {"o", "v"})).Put("a"));
  backend->PauseCompaction(false);
  Must(backend->Flush());
  Must(backend->Compact());
  EXPECT_EQ(backend->metrics().disk_rows, 1U);
  EXPECT_LT(options.memory->used(), options.memory->capacity());
  const PendingCut frozen = Must(backend->Snapshot());
  const Cut cut = Must(frozen.Wait(never));
  Must(cut.Verify(cut.files().at(0)));
  EntryCursor entries = cut.Entries();
  EXPECT_EQ(Must(entries.Next())->value, "a");
  EXPECT_EQ(Must(cut.Entries("o", "absent").Next()), nullptr);

  const RepositoryOptions kept{.retain = 1,
                               .grace_period = std::chrono::hours(1),
                               .deadline = std::chrono::seconds(5),
                               .transfers = 2};
  const Repository repository = Must(Repository::Open(directory / "root", kept));
  Must(Must(repository.Begin({"op"})).Abort(never));
  const PendingSnapshot pending = Must(repository.Begin({"op"}, never));
  const PendingSnapshot joined = Must(repository.Join(pending.id(), never));
  joined.Add(frozen);
  Must(joined.Wait(never));
  const Snapshot snapshot = Must(Snapshot::Load(Must(pending.Publish(never)).uri, kept));
  EXPECT_EQ(Must(repository.List(never)).at(0).id, snapshot.info().id);
  EXPECT_EQ(Must(repository.Collect(never)).expired_snapshots, 0U);
  Must(Must(Repository::Open(directory / "root")).Claim(snapshot));
  backend->Close();

  const auto copy = [&](std::span<const CutFile> files) {
    std::filesystem::copy_file(cut.files().at(0).path, files.front().path);
    return Status();
  };
  for (const RestoreSource& source :
       {Must(snapshot.Source("op", never)),
        RestoreSource{.descriptions = {cut.description()}, .fetch = copy, .partial = false}}) {
    const auto restored = Must(Backend::Restore(options, source));
    Must(restored->SetKey("k"));
    EXPECT_EQ(Must(Must(RawValueState::Declare(*restored, {"o", "v"})).Get()), "a");
  }
}

}  // namespace
}  // namespace weir::test
