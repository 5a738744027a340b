// The contract of backends, declarations, typed handles and write filters.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "core/helpers.h"
#include "table/stored_key.h"
#include "weir/operator_state.h"

namespace weir::test {
namespace {

using enum WriteOutcome;
using Strings = std::vector<std::string>;

struct Item {
  double price = 0;
  std::int32_t stock = 0;
  std::string note;
  double score = 0;
  WEIR_FIELDS(Item, price, stock, note, score);
};

class State : public testing::Test {
 protected:
  State() { job_.Enter("key"); }

  TestJob job_;
  Backend& backend_ = job_[0];
};

TEST(StoredKey, IsAsDocumented) {
  std::string key;
  AppendKey(Family::kRows,
            {.group = 5, .state = 0x1111111111111111, .key = "a", .tag = Tag::kValue}, key);
  EXPECT_EQ(key, std::string("\0\5\x11\x11\x11\x11\x11\x11\x11\x11\1a\0\1", 14));
}

TEST(Backend, RefusesBadOptionsByName) {
  const TempDir dir;
  const auto open = [&](BackendOptions options) {
    options.directory = dir.path();
    return Backend::Open(options);
  };
  EXPECT_ERROR(Backend::Open({}), kInvalidArgument, "working directory");
  EXPECT_ERROR(open({.key_groups = 0}), kInvalidArgument, "1 to 32768 key groups");
  EXPECT_ERROR(open({.key_groups = 32769}), kInvalidArgument, "not 32769");
  EXPECT_ERROR(open({.parallelism = 129}), kInvalidArgument, "1 to 128", "not 129");
  EXPECT_ERROR(open({.instance = 2, .parallelism = 2}), kInvalidArgument, "no instance 2");
  EXPECT_ERROR(open({.key_hash = KeyHash::kFlink}), kInvalidArgument, "i32, i64 or string");
  EXPECT_ERROR(open({.key_schema = {"list<"}}), kInvalidArgument, "key schema");
  EXPECT_ERROR(open({.groups = KeyGroupRange{100, 200}}), kInvalidArgument, "[100, 200)");
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

TEST(Backend, RefusesAForeignKeyAndForgetsTheOneBefore) {
  TestJob job(2);
  const auto value = Must(RawValueState::Declare(job[0], {.name = "v"}));
  EXPECT_ERROR(value.Get(), kInvalidArgument, "SetKey()");
  std::string keys[2];
  for (int i = 0; i < 20; ++i) keys[job.InstanceOf(std::to_string(i))] = std::to_string(i);
  ASSERT_OK(job[0].SetKey(keys[0]));
  EXPECT_ERROR(job[0].SetKey(keys[1]), kInvalidArgument, "owns the groups 0 to 63");
  EXPECT_ERROR(value.Put("x"), kInvalidArgument, "no current key");
}

TEST(Backend, TakesGroupsFromFlinkOrFromTheHost) {
  TestJob flink(1, {.key_hash = KeyHash::kFlink, .key_schema = {"i64"}});
  ASSERT_OK(flink[0].SetKey(Encoded(std::int64_t{-7})));
  ASSERT_OK(Must(RawValueState::Declare(flink[0], {.name = "v"})).Put("x"));
  EXPECT_EQ(flink[0].load().groups[FlinkKeyGroup(std::int64_t{-7}, 128)].operations, 1U);
  EXPECT_ERROR(flink[0].SetKey("short"), kInvalidArgument, "not a valid i64");
  EXPECT_ERROR(flink[0].SetKey("k", 3), kInvalidArgument, "kHost");

  TestJob host(1, {.key_hash = KeyHash::kHost});
  EXPECT_OK(host[0].SetKey("k", 127));
  EXPECT_ERROR(host[0].SetKey("k", 128), kInvalidArgument, "key group 128");
  EXPECT_ERROR(host[0].SetKey("k"), kInvalidArgument, "needs the key group");
}

TEST(Backend, LeavesNothingInItsDirectoryButOthersFiles) {
  const TempDir dir;
  WriteFile(dir / "notes.txt", "mine");
  const int hosts_own_lock = open(dir.path().c_str(), O_RDONLY);
  ASSERT_EQ(flock(hosts_own_lock, LOCK_EX), 0);
  std::optional<Cut> cut;
  {
    const auto backend = Must(Backend::Open({.directory = dir.path()}));
    ASSERT_OK(backend->SetKey("k"));
    ASSERT_OK(Must(RawValueState::Declare(*backend, {.name = "v"})).Put("x"));
    cut = Must(Must(backend->Snapshot()).Wait());
  }
  ASSERT_OK(Backend::Open({.directory = dir.path()}));
  EXPECT_OK(cut->Verify(cut->files().at(0)));
  cut.reset();
  close(hosts_own_lock);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.path()), {}), 1);
}

TEST_F(State, OwnersKeepEqualNamesApart) {
  const auto mine = Must(ValueState<int>::Declare(backend_, {.owner = "op", .name = "count"}));
  const auto users = Must(ListState<int>::Declare(backend_, {.owner = "fn", .name = "count"}));
  const auto tricky = Must(ValueState<int>::Declare(backend_, {.owner = "o", .name = "pcount"}));
  ASSERT_OK(mine.Put(1));
  ASSERT_OK(users.Append(2));
  EXPECT_EQ(Must(mine.Get()), 1);
  EXPECT_EQ(Must(users.Get()), std::vector{2});
  EXPECT_EQ(Must(tricky.Get()), std::nullopt);
}

TEST_F(State, ASecondDeclarationIsTheSameStateOrShowsBoth) {
  ASSERT_OK(Must(ValueState<int>::Declare(backend_, {.name = "n"})).Put(4));
  EXPECT_EQ(Must(Must(ValueState<int>::Declare(backend_, {.name = "n"})).Get()), 4);
  EXPECT_ERROR(ListState<int>::Declare(backend_, {.name = "n"}), kIncompatible, "'n'",
               "value state of i32", "list state of i32");
  EXPECT_ERROR(ValueState<double>::Declare(backend_, {.name = "n"}), kIncompatible, "i32", "f64");
  EXPECT_ERROR(BroadcastState::Declare(backend_, {.name = "n"}), kIncompatible, "broadcast map");
  EXPECT_ERROR(ValueState<int>::Declare(backend_, {}), kInvalidArgument, "needs a name");
  EXPECT_ERROR(ValueState<Item>::Declare(backend_, {.name = "i", .indexed_fields = {"value.size"}}),
               kNotFound, "size");
}

TEST_F(State, ADroppedStateIsGoneAndItsHandleFails) {
  const auto old = Must(ValueState<int>::Declare(backend_, {.name = "n"}));
  ASSERT_OK(old.Put(4));
  ASSERT_OK(backend_.DropState("", "n"));
  EXPECT_ERROR(old.Get(), kNotFound, "dropped");
  EXPECT_ERROR(backend_.DropState("", "n"), kNotFound, "no state 'n'");
  EXPECT_TRUE(backend_.states().empty());
  EXPECT_EQ(Must(Must(ListState<double>::Declare(backend_, {.name = "n"})).Get()).size(), 0U);
  ASSERT_OK(backend_.Compact());
  EXPECT_EQ(backend_.metrics().disk_rows, 0U);
}

TEST_F(State, SizesOverTheLimitsChangeNothing) {
  const auto map = Must(RawMapState::Declare(backend_, {.name = "m"}));
  ASSERT_OK(map.Put("k", Noise(3 * kMiB, 1)));
  const std::unique_ptr<char[]> untouched(new char[kMaxValueBytes + 1]);
  const std::string_view too_long(untouched.get(), kMaxValueBytes + 1);
  EXPECT_ERROR(map.Put(too_long, "v"), kLimitExceeded, "map key of 268435457 bytes");
  EXPECT_ERROR(map.Put("k", too_long), kLimitExceeded, "'m'", "value");
  EXPECT_TRUE(Must(map.Get("k")) == Noise(3 * kMiB, 1));
  EXPECT_ERROR(backend_.SetNamespace(too_long), kLimitExceeded, "namespace");
  EXPECT_ERROR(backend_.SetKey(too_long), kLimitExceeded, "key");
}

TEST_F(State, AViewMayBeTheArgumentOfTheNextCall) {
  const auto value = Must(RawValueState::Declare(backend_, {.name = "v"}));
  const std::string text = Noise(500, 1);
  ASSERT_OK(value.Put(text));
  ASSERT_OK(value.Put(Must(value.Get())->substr(490)));
  ASSERT_OK(backend_.SetKey(*Must(value.Get())));
  ASSERT_OK(backend_.SetNamespace(backend_.key()));
  EXPECT_EQ(backend_.name_space(), text.substr(490));
}

TEST_F(State, TypedMapsAreInTheOrderOfTheirKeys) {
  const auto map = Must(MapState<std::int64_t, std::string>::Declare(backend_, {.name = "m"}));
  for (const std::int64_t key : {300, -1, 7, 0, -300}) ASSERT_OK(map.Put(key, std::to_string(key)));
  ASSERT_OK(map.Remove(0));
  Strings seen;
  ASSERT_OK(
      map.ForEach(-1, 300, [&](std::int64_t, const std::string& text) { seen.push_back(text); }));
  EXPECT_EQ(seen, (Strings{"-1", "7"}));
}

TEST_F(State, BytesOfAnotherTypeAreAnErrorAndNotAbsence) {
  ASSERT_OK(
      Must(RawValueState::Declare(backend_, {.name = "n", .value_schema = {"i32"}})).Put("x"));
  EXPECT_ERROR(Must(ValueState<int>::Declare(backend_, {.name = "n"})).Get(), kCorruption, "i32");
}

TEST_F(State, AnUnchangedEventStillAdvancesTheTime) {
  const auto value = Must(ValueState<std::string>::Declare(backend_, {.name = "v"}));
  const auto both = WriteFilter<std::string>().SkipStale().SkipUnchanged();
  const std::string a = Noise(10'000, 1);
  EXPECT_EQ(Must(value.Put(a, both, 5)), kWritten);
  ASSERT_OK(backend_.Flush());
  const std::uint64_t before = backend_.metrics().bytes_to_rocksdb;
  EXPECT_EQ(Must(value.Put(a, both, 9)), kUnchanged);
  EXPECT_EQ(Must(value.Put("B", both, 7)), kStale);
  EXPECT_EQ(Must(value.Put(a, both, 9)), kStale);
  ASSERT_OK(backend_.Flush());
  EXPECT_LT(backend_.metrics().bytes_to_rocksdb - before, 50U);
  const StateMetrics counts = backend_.metrics().states.at(0);
  EXPECT_EQ(std::tuple(counts.written, counts.skipped_unchanged, counts.skipped_stale),
            std::tuple(1U, 1U, 2U));
  EXPECT_ERROR(value.Put(a, both), kInvalidArgument, "needs an event time");

  job_.Restore(job_.Snapshot(), 1);
  job_.Enter("key");
  const auto restored = Must(ValueState<std::string>::Declare(job_[0], {.name = "v"}));
  EXPECT_EQ(Must(restored.Put("B", both, 8)), kStale);
  EXPECT_EQ(Must(restored.Get()), a);
}

TEST_F(State, FiltersGuardDifferentFieldsOfOneRecord) {
  const auto item = Must(ValueState<Item>::Declare(backend_, {.name = "item"}));
  const auto offers = WriteFilter<Item>().SkipStale(0).SkipUnchanged(&Item::price, &Item::stock);
  const auto boosts = WriteFilter<Item>().SkipStale(1);
  EXPECT_EQ(Must(item.Update([](Item& i) { i.price = NAN; }, offers, 100)), kWritten);
  EXPECT_EQ(Must(item.Update([](Item& i) { i.score = 2; }, boosts, 50)), kWritten);
  EXPECT_EQ(Must(item.Update([](Item& i) { i.note = "ignored"; }, offers, 101)), kUnchanged);
  EXPECT_EQ(Must(item.Update([](Item& i) { i.score = 1; }, boosts, 49)), kStale);
  EXPECT_EQ(Must(item.Update([](Item& i) { i.stock = 3; }, offers, 102)), kWritten);
  const Item stored = *Must(item.Get());
  EXPECT_EQ(std::tuple(stored.stock, stored.note, stored.score), std::tuple(3, "", 2.0));
}

TEST_F(State, TellsTheTimeThatEachClockAccepted) {
  const auto value = Must(RawValueState::Declare(backend_, {.name = "v"}));
  EXPECT_EQ(Must(value.Put("a", {.clock = 0}, 5)), kWritten);
  EXPECT_EQ(Must(value.Put("a", {.clock = 7, .skip_equal_bytes = true}, -9)), kUnchanged);
  EXPECT_EQ(Must(value.Put("b", {.clock = 0}, 4)), kStale);
  EXPECT_EQ(Must(value.FilterTime(0)), 5);
  EXPECT_EQ(Must(value.FilterTime(7)), -9);
  EXPECT_EQ(Must(value.FilterTime(1)), std::nullopt);
  ASSERT_OK(value.Clear());
  EXPECT_EQ(Must(value.FilterTime(0)), std::nullopt);
}

TEST_F(State, PredicatesSeeStoredAndIncoming) {
  const auto value = Must(ValueState<int>::Declare(backend_, {.name = "v"}));
  const auto filter =
      WriteFilter<int>()
          .SkipIf([](int stored, int incoming) { return incoming < stored; }, kStale)
          .SkipIf([](int stored, int incoming) { return incoming < stored + 10; });
  EXPECT_EQ(Must(value.Put(100, filter)), kWritten);
  EXPECT_EQ(Must(value.Put(99, filter)), kStale);
  EXPECT_EQ(Must(value.Put(109, filter)), kUnchanged);
  EXPECT_EQ(Must(value.Put(110, filter)), kWritten);
}

TEST_F(State, SkippedAndShortLivedWritesNeverReachTheDisk) {
  const auto value = Must(RawValueState::Declare(backend_, {.name = "v"}));
  const auto map = Must(RawMapState::Declare(backend_, {.name = "m"}));
  ASSERT_OK(value.Put("a"));
  ASSERT_OK(backend_.Flush());
  const std::uint64_t before = backend_.metrics().bytes_drained;
  EXPECT_EQ(Must(value.Put("a", {.skip_equal_bytes = true})), kUnchanged);
  job_.Enter("other");
  ASSERT_OK(value.Put("b"));
  ASSERT_OK(map.Put("k", "v"));
  ASSERT_OK(value.Clear());
  ASSERT_OK(map.Clear());
  ASSERT_OK(backend_.Flush());
  EXPECT_EQ(backend_.metrics().bytes_drained, before);
}

TEST(OperatorState, AnUndeclaredUnionListDoesNotMultiply) {
  TestJob job;
  const auto open = [&] {
    return Must(OperatorListState::Declare(job[0], {.name = "u"}, Redistribution::kUnion));
  };
  ASSERT_OK(open().Append("one"));
  for (int restart = 0; restart < 3; ++restart) job.Restore(job.Snapshot(), 4);
  EXPECT_EQ(Must(open().Get()), Strings{"one"});
}

TEST_F(State, AMigrationThatKeepsTheBytesStillWritesThemAnew) {
  ASSERT_OK(Must(ValueState<int>::Declare(backend_, {.name = "n"})).Put(4));
  job_.Restore(job_.Snapshot(), 1);
  const Migration keep = [](const StateDescriptor&, std::string_view value, std::string& out) {
    out = value;
    return Status();
  };
  ASSERT_OK(ValueState<unsigned>::Declare(job_[0], {.name = "n"}, keep));
  ASSERT_OK(job_[0].Flush());
  EXPECT_GT(job_[0].metrics().bytes_drained, 0U);
}

TEST_F(State, LoadNamesTheHottestKeys) {
  const auto value = Must(RawValueState::Declare(backend_, {.name = "v"}));
  for (int i = 0; i < 200'000; ++i) {
    job_.Enter(i % 4 == 0 ? "busy" : i % 100 == 1 ? "large" : std::to_string(i));
    ASSERT_OK(value.Put(std::string(i % 100 == 1 ? 2'000 : 1, 'x')));
  }
  const Load load = backend_.load();
  EXPECT_EQ(load.total.operations, 200'000U);
  EXPECT_EQ(load.by_operations.at(0).key, "busy");
  EXPECT_NEAR(static_cast<double>(load.by_operations[0].weight), 50'000, 3'000);
  EXPECT_EQ(load.by_bytes.at(0).key, "large");
  EXPECT_GE(load.groups[Xxh3KeyGroup("busy", 128)].operations, 50'000U);
}

TEST(Neighbours, NoOperationTouchesAKeyWithTheSamePrefix) {
  using namespace std::string_literals;
  std::vector<std::tuple<KeyGroup, std::string, std::string>> scopes;
  for (const KeyGroup group : {255, 256, 32767}) {
    for (const std::string& key : {""s, "a"s, "aa"s, "a\0"s, "a\xFF"s})
      scopes.emplace_back(group, key, "");
    scopes.emplace_back(group, "a", "bc");
    scopes.emplace_back(group, "ab", "c");
  }
  TestJob job(1, {.key_groups = 32768, .key_hash = KeyHash::kHost});
  const auto each_scope = [&](auto visit) {
    const auto map = Must(RawMapState::Declare(job[0], {.name = "m"}));
    const auto list = Must(RawListState::Declare(job[0], {.name = "l"}));
    for (std::size_t i = 0; i < scopes.size(); ++i) {
      Must(job[0].SetKey(std::get<1>(scopes[i]), std::get<0>(scopes[i])));
      Must(job[0].SetNamespace(std::get<2>(scopes[i])));
      visit(i, map, list);
    }
  };
  each_scope([](std::size_t i, const RawMapState& map, const RawListState& list) {
    for (const std::string& key : {""s, std::to_string(i), "\xFF"s}) Must(map.Put(key, ""));
    for (int copy = 0; copy < 3; ++copy) Must(list.Append(Noise(1'500, i)));
  });
  for (std::size_t cleared = 0; cleared < scopes.size(); ++cleared) {
    job.Restore(job.Snapshot(), 1);
    each_scope([&](std::size_t i, const RawMapState& map, const RawListState& list) {
      if (i == cleared) Must(map.Clear());
      if (i == cleared) Must(list.Clear());
      EXPECT_EQ(KeysOf(map), i <= cleared ? Strings() : (Strings{"", std::to_string(i), "\xFF"}));
      EXPECT_TRUE(ElementsOf(list) == Strings(i <= cleared ? 0 : 3, Noise(1'500, i)));
    });
  }
}

}  // namespace
}  // namespace weir::test
