// With from_c_test.c, this uses all of weir.h. Programs are built against what it pins, so only
// ever add to it.

#include <cstddef>
#include <new>
#include <string>
#include <vector>

#include "c_api/helpers.h"
#include "support/assertions.h"
#include "support/files.h"
#include "weir/weir.h"

namespace weir::test {
namespace {

static_assert(WEIR_OK == 0 && WEIR_INVALID_ARGUMENT == 1 && WEIR_NOT_FOUND == 2 &&
              WEIR_ALREADY_EXISTS == 3 && WEIR_INCOMPATIBLE == 4 && WEIR_LIMIT_EXCEEDED == 5 &&
              WEIR_CORRUPTION == 6 && WEIR_IO_ERROR == 7 && WEIR_CANCELLED == 8 &&
              WEIR_OUT_OF_MEMORY == 9 && WEIR_INTERNAL == 10 && WEIR_FENCED == 11);
static_assert(WEIR_HASH_XXH3 == 0 && WEIR_HASH_FLINK == 1 && WEIR_HASH_HOST == 2);
static_assert(WEIR_EVENT_TIME == 0 && WEIR_PROCESSING_TIME == 1);
static_assert(WEIR_WRITTEN == 0 && WEIR_UNCHANGED == 1 && WEIR_STALE == 2);
static_assert(WEIR_SPLIT == 0 && WEIR_UNION == 1);
static_assert(WEIR_GET == 0 && WEIR_PUT == 1 && WEIR_ADD == 2 && WEIR_REMOVE == 3 &&
              WEIR_CLEAR == 4);
static_assert(WEIR_KIND_VALUE == 0 && WEIR_KIND_LIST == 1 && WEIR_KIND_MAP == 2 &&
              WEIR_KIND_REDUCING == 3 && WEIR_KIND_AGGREGATING == 4 &&
              WEIR_KIND_EVENT_TIMERS == 5 && WEIR_KIND_PROCESSING_TIMERS == 6 &&
              WEIR_KIND_SPLIT_LIST == 7 && WEIR_KIND_UNION_LIST == 8 && WEIR_KIND_BROADCAST == 9);

// The last field of each struct's first version, on 64-bit machines. None has padding after it,
// which a later field could fall into.
static_assert(offsetof(weir_backend_options, memory) == 56);
static_assert(offsetof(weir_state_options, migrate_context) == 112);
static_assert(offsetof(weir_filter, judge_context) == 24);
static_assert(offsetof(weir_repository_options, deadline_millis) == 20);
static_assert(offsetof(weir_metrics, disk_bytes) == 64);
static_assert(offsetof(weir_restore_source, fetch_context) == 40);

// These are in arrays or are written whole, so they cannot grow.
static_assert(sizeof(weir_request) == 112 && sizeof(weir_reply) == 24 && sizeof(weir_file) == 24 &&
              sizeof(weir_timer) == 48);

using Texts = std::vector<std::string>;

::testing::AssertionResult Fails(weir_code code, weir_code expected, std::string_view phrase) {
  const std::string_view message = weir_last_error();
  if (code == expected && message.find(phrase) != std::string_view::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "got " << code << ": " << message;
}

bool Collect(void* texts, weir_bytes element) {
  static_cast<Texts*>(texts)->push_back(Text(element));
  return true;
}
bool CollectPair(void* texts, weir_bytes first, weir_bytes second) {
  return Collect(texts, B(Text(first) + "=" + Text(second)));
}

std::string Get(weir_value* state) {
  weir_bytes value{};
  bool found = false;
  Ok(weir_value_get(state, &value, &found));
  return found ? Text(value) : "none";
}

weir_state_options Named(const char* name) {
  return {.struct_size = sizeof(weir_state_options), .owner = "test", .name = name};
}

class CApi : public ::testing::Test {
 protected:
  CApi() {
    Ok(weir_backend_open(&options, &backend));
    Ok(weir_set_key(backend, B("k")));
  }
  ~CApi() override { weir_backend_free(backend); }

  weir_value* Value(const weir_state_options& declared = Named("value")) {
    weir_value* state = nullptr;
    Ok(weir_value_declare(backend, &declared, &state));
    return state;
  }

  weir_timers* Timers() {
    const weir_state_options declared = Named("timers");
    weir_timers* timers = nullptr;
    Ok(weir_timers_declare(backend, &declared, WEIR_PROCESSING_TIME, &timers));
    return timers;
  }

  weir_pending* Begin(weir_repository* repository) {
    weir_pending* pending = nullptr;
    Ok(weir_repository_begin(repository, &options.operator_id, 1, &pending));
    return pending;
  }

  void SnapshotAndRestore() {
    weir_repository* repository = nullptr;
    Ok(weir_repository_open(root.c_str(), nullptr, &repository));
    weir_pending* pending = Begin(repository);
    weir_repository_free(repository);
    Ok(weir_backend_snapshot(backend, pending));
    Ok(weir_pending_publish(pending));
    weir_pending_free(pending);
    weir_backend_free(std::exchange(backend, nullptr));

    weir_snapshot* snapshot = nullptr;
    Ok(weir_snapshot_load(root.c_str(), nullptr, &snapshot));
    Ok(weir_backend_restore(&options, snapshot, &backend));
    weir_snapshot_free(snapshot);
    Ok(weir_set_key(backend, B("k")));
  }

  TempDir directory;
  std::string root = directory / "snapshots";
  weir_backend_options options{.struct_size = sizeof(weir_backend_options),
                               .directory = directory.path().c_str(),
                               .operator_id = "op"};
  weir_backend* backend = nullptr;
};

TEST_F(CApi, ValuesTellEmptyFromAbsentAndMerge) {
  weir_value* value = Value();
  EXPECT_EQ(Value(), value);
  EXPECT_EQ(Get(value), "none");
  Ok(weir_value_put(value, {nullptr, 0}));
  EXPECT_EQ(Get(value), "");

  const weir_bytes sources[] = {B("a"), B("b")};
  for (const weir_bytes source : sources) {
    Ok(weir_set_namespace(backend, source));
    Ok(weir_value_put(value, source));
  }
  std::string joined;
  const auto join = [](void* out, weir_bytes first, weir_bytes second, weir_bytes* merged) {
    *merged = B(*static_cast<std::string*>(out) = Text(first) + Text(second));
    return weir_code{WEIR_OK};
  };
  Ok(weir_set_namespace(backend, B("c")));
  Ok(weir_value_merge_namespaces(value, sources, 2, join, &joined));
  EXPECT_EQ(Get(value), "ab");
  Texts scopes;
  Ok(weir_for_each_key(backend, "test", "value", CollectPair, &scopes));
  EXPECT_EQ(scopes, (Texts{"k=", "k=c"}));

  Ok(weir_value_clear(value));
  EXPECT_EQ(Get(value), "none");
  Ok(weir_drop_state(backend, "test", "value"));
  EXPECT_NE(weir_value_clear(value), WEIR_OK);
}

TEST_F(CApi, ListsAndMapsKeepTheirOrder) {
  weir_state_options declared = Named("list");
  weir_list* list = nullptr;
  Ok(weir_list_declare(backend, &declared, &list));
  const weir_bytes source = B("other");
  Ok(weir_list_append(list, B("b")));
  Ok(weir_set_namespace(backend, source));
  Ok(weir_list_append(list, B("a")));
  Ok(weir_set_namespace(backend, {}));
  Ok(weir_list_merge_namespaces(list, &source, 1));
  Texts seen;
  Ok(weir_list_for_each(list, Collect, &seen));
  Ok(weir_list_clear(list));
  Ok(weir_list_for_each(list, Collect, &seen));

  declared.name = "map";
  weir_map* map = nullptr;
  Ok(weir_map_declare(backend, &declared, &map));
  for (const char* key : {"4", "3", "2", "1"}) Ok(weir_map_put(map, B(key), B("v")));
  Ok(weir_map_remove(map, B("3")));
  const weir_bytes from = B("2");
  Ok(weir_map_for_each(map, &from, nullptr, CollectPair, &seen));
  Ok(weir_map_for_each(map, nullptr, &from, CollectPair, &seen));
  EXPECT_EQ(seen, (Texts{"b", "a", "2=v", "4=v", "1=v"}));

  const weir_filter filter{.struct_size = sizeof filter, .skip_equal_bytes = true};
  weir_outcome outcome = WEIR_STALE;
  Ok(weir_map_put_filtered(map, B("1"), B("v"), &filter, 0, &outcome));
  EXPECT_EQ(outcome, WEIR_UNCHANGED);
  weir_bytes value{};
  bool found = false;
  Ok(weir_map_get(map, B("1"), &value, &found));
  EXPECT_EQ(Text(value), "v");
  Ok(weir_map_clear(map));
  Ok(weir_map_get(map, B("1"), &value, &found));
  EXPECT_FALSE(found);
}

TEST_F(CApi, FiltersSkipWritesAndAreCounted) {
  const auto same_size = [](void*, weir_bytes stored, weir_bytes incoming, weir_outcome* outcome) {
    *outcome = stored.size == incoming.size ? WEIR_UNCHANGED : WEIR_WRITTEN;
    return weir_code{WEIR_OK};
  };
  const weir_filter filter{
      .struct_size = sizeof filter, .skip_stale = true, .clock = 1, .judge = same_size};
  const auto put = [&](const char* text, std::int64_t time) {
    weir_outcome outcome = -1;
    Ok(weir_value_put_filtered(Value(), B(text), &filter, time, &outcome));
    return outcome;
  };
  EXPECT_EQ(put("a", 5), WEIR_WRITTEN);
  EXPECT_EQ(put("bb", 4), WEIR_STALE);
  EXPECT_EQ(put("c", 6), WEIR_UNCHANGED);
  EXPECT_EQ(put("dd", 7), WEIR_WRITTEN);
  weir_metrics metrics{.struct_size = sizeof metrics};
  Ok(weir_backend_metrics(backend, &metrics));
  EXPECT_EQ((std::vector{metrics.written, metrics.skipped_unchanged, metrics.skipped_stale}),
            (std::vector<std::uint64_t>{2, 1, 1}));
}

TEST_F(CApi, EntriesExpire) {
  weir_state_options declared = Named("value");
  declared.ttl = 10;
  weir_value* value = Value(declared);
  Ok(weir_set_event_time(backend, 100));
  Ok(weir_value_put(value, B("v")));
  Ok(weir_advance_clock(backend, WEIR_EVENT_TIME, 109));
  EXPECT_EQ(Get(value), "v");
  Ok(weir_advance_clock(backend, WEIR_EVENT_TIME, 110));
  EXPECT_EQ(Get(value), "none");
}

TEST_F(CApi, TimersFireWithinABudgetAndPassOnTheHostsCode) {
  weir_timers* timers = Timers();
  Ok(weir_set_namespace(backend, B("n")));
  for (const int time : {4, 3, 2, 1}) Ok(weir_timers_register(timers, time));
  Ok(weir_timers_delete(timers, 2));
  Ok(weir_advance_clock(backend, WEIR_PROCESSING_TIME, 9));
  const auto on_timer = [](void* seen, std::int64_t time, weir_bytes key, weir_bytes name_space) {
    CollectPair(seen, key, name_space);
    return time == 3 ? weir_code{-77} : weir_code{WEIR_OK};
  };
  Texts seen;
  std::size_t fired = 0;
  Ok(weir_timers_fire(timers, 1, on_timer, &seen, &fired));
  EXPECT_EQ(fired, 1U);
  EXPECT_TRUE(Fails(weir_timers_fire(timers, 9, on_timer, &seen, nullptr), -77, "callback"));
  EXPECT_EQ(seen, (Texts{"k=n", "k=n"}));
  std::int64_t next = 0;
  bool found = false;
  Ok(weir_timers_next(timers, &next, &found));
  EXPECT_TRUE(found && next == 4);
}

TEST_F(CApi, OperatorStateSurvivesARestore) {
  const weir_state_options list_options = Named("list");
  const weir_state_options map_options = Named("rules");
  weir_operator_list* list = nullptr;
  weir_broadcast* rules = nullptr;
  const auto declare = [&] {
    Ok(weir_operator_list_declare(backend, &list_options, WEIR_UNION, &list));
    Ok(weir_broadcast_declare(backend, &map_options, &rules));
  };
  declare();
  Ok(weir_operator_list_append(list, B("old")));
  Ok(weir_operator_list_clear(list));
  Ok(weir_operator_list_append(list, B("new")));
  for (const char* key : {"a", "b"}) Ok(weir_broadcast_put(rules, B(key), B("v")));
  Ok(weir_broadcast_remove(rules, B("a")));
  SnapshotAndRestore();
  declare();

  Texts seen;
  Ok(weir_operator_list_for_each(list, Collect, &seen));
  Ok(weir_broadcast_for_each(rules, CollectPair, &seen));
  EXPECT_EQ(seen, (Texts{"new", "b=v"}));
  Ok(weir_broadcast_clear(rules));
  weir_bytes value{};
  bool found = true;
  Ok(weir_broadcast_get(rules, B("b"), &value, &found));
  EXPECT_FALSE(found);
}

TEST_F(CApi, TheHostMayCheckExpiryAndLimitUnions) {
  weir_operator_list* list = nullptr;
  weir_state_options declared = Named("list");
  Ok(weir_operator_list_declare(backend, &declared, WEIR_UNION, &list));
  Ok(weir_operator_list_append(list, B("an entry")));
  options.host_checks_expiry = true;
  SnapshotAndRestore();
  declared = Named("value");
  declared.ttl = 10;
  weir_value* value = Value(declared);
  Ok(weir_set_event_time(backend, 100));
  Ok(weir_value_put(value, B("v")));
  Ok(weir_advance_clock(backend, WEIR_EVENT_TIME, 110));
  EXPECT_EQ(Get(value), "v");

  weir_backend_close(backend);
  weir_snapshot* snapshot = nullptr;
  Ok(weir_snapshot_load(root.c_str(), nullptr, &snapshot));
  options.max_union_bytes = 1;
  EXPECT_TRUE(
      Fails(weir_backend_restore(&options, snapshot, &backend), WEIR_LIMIT_EXCEEDED, "list"));
  weir_snapshot_free(snapshot);
}

TEST_F(CApi, RestoredValuesAreMigrated) {
  weir_state_options declared = Named("value");
  const char* const fields[] = {"value"};
  declared.value_schema.type = "string";
  declared.indexed_fields = fields;
  declared.indexed_field_count = 1;
  Ok(weir_value_put(Value(declared), B("old")));
  SnapshotAndRestore();
  std::string text;
  declared.value_schema.version = 2;
  declared.migrate_context = &text;
  declared.migrate = [](void* out, weir_schema schema, weir_bytes stored, weir_bytes* migrated) {
    *migrated = B(*static_cast<std::string*>(out) =
                      Text(stored) + " " + schema.type + std::to_string(schema.version));
    return weir_code{WEIR_OK};
  };
  EXPECT_EQ(Get(Value(declared)), "old string1");
}

TEST_F(CApi, SnapshotsAreJoinedAbortedClaimedAndRetained) {
  weir_repository_options kept{.struct_size = sizeof kept, .retain = WEIR_RETAIN_ALL};
  weir_repository* repository = nullptr;
  Ok(weir_repository_open(root.c_str(), &kept, &repository));
  weir_pending* pending = Begin(repository);
  Ok(weir_pending_abort(pending));
  EXPECT_EQ(weir_pending_publish(pending), WEIR_CANCELLED);
  weir_pending_free(pending);
  weir_snapshot* first = nullptr;
  EXPECT_EQ(weir_snapshot_load(root.c_str(), nullptr, &first), WEIR_NOT_FOUND);

  for (int round = 0; round < 5; ++round) {
    pending = Begin(repository);
    weir_pending* joined = nullptr;
    Ok(weir_repository_join(repository, weir_pending_id(pending), &joined));
    Ok(weir_backend_snapshot(backend, joined));
    Ok(weir_pending_wait(joined));
    Ok(weir_pending_publish(pending));
    if (round == 0) {
      Ok(weir_snapshot_load(root.c_str(), &kept, &first));
      EXPECT_EQ(weir_snapshot_id(first), weir_pending_id(pending));
    }
    weir_pending_free(joined);
    weir_pending_free(pending);
  }
  weir_repository_free(repository);

  weir_snapshot* again = nullptr;
  Ok(weir_snapshot_load(weir_snapshot_uri(first), nullptr, &again));
  Ok(weir_repository_open(root.c_str(), nullptr, &repository));
  Ok(weir_repository_claim(repository, again));
  weir_snapshot_free(again);
  Ok(weir_repository_collect(repository));
  EXPECT_EQ(weir_snapshot_load(weir_snapshot_uri(first), nullptr, &again), WEIR_NOT_FOUND);
  weir_repository_free(repository);
  weir_snapshot_free(first);
}

TEST_F(CApi, FieldsAreRenamedAndDroppedByName) {
  weir_state_options declared = Named("value");
  declared.value_schema.type = "struct<amount:u8,old:u8>";
  Ok(weir_value_put(Value(declared), B("ab")));
  SnapshotAndRestore();
  declared.value_schema.type = "struct<new:u8,total:u8>";
  weir_value* state = nullptr;
  EXPECT_TRUE(Fails(weir_value_declare(backend, &declared, &state), WEIR_INCOMPATIBLE, "'amount'"));
  declared.field_change_count = 2;
  EXPECT_TRUE(Fails(weir_value_declare(backend, &declared, &state), WEIR_INVALID_ARGUMENT, "NULL"));
  const weir_field_change changes[] = {{"amount", "total"}, {"old", nullptr}};
  declared.field_changes = changes;
  EXPECT_EQ(Get(Value(declared)), std::string("\0a", 2));
}

TEST_F(CApi, AClaimFencesTheFormerOwnerAndKeepsTheOperators) {
  Texts failures;
  const weir_repository_options watched = {
      .struct_size = sizeof watched,
      .on_collector_failure =
          [](void* texts, weir_code code, const char* message) {
            Collect(texts, B(std::to_string(code) + " " + message));
          },
      .failure_context = &failures};
  weir_repository* former = nullptr;
  Ok(weir_repository_open(root.c_str(), &watched, &former));
  weir_pending* pending = Begin(former);
  Ok(weir_backend_snapshot(backend, pending));
  Ok(weir_pending_publish(pending));
  weir_pending_free(pending);

  weir_snapshot* snapshot = nullptr;
  weir_repository* owner = nullptr;
  Ok(weir_snapshot_load(root.c_str(), nullptr, &snapshot));
  Ok(weir_repository_open(root.c_str(), &watched, &owner));
  Ok(weir_repository_claim(owner, snapshot));
  weir_snapshot_free(snapshot);
  EXPECT_TRUE(Fails(weir_repository_begin(former, &options.operator_id, 1, &pending), WEIR_FENCED,
                    "claimed"));
  weir_repository_free(former);

  const char* const other = "other";
  EXPECT_TRUE(Fails(weir_repository_begin(owner, &other, 1, &pending), WEIR_INCOMPATIBLE,
                    options.operator_id));
  Ok(weir_repository_drop_operator(owner, options.operator_id));
  Ok(weir_repository_begin(owner, &other, 1, &pending));
  WriteFile(root + "/snapshots/0000000009", "not a manifest");
  Ok(weir_pending_abort(pending));
  weir_pending_free(pending);
  EXPECT_EQ(weir_repository_collector_failures(owner), 1U);
  ASSERT_EQ(failures.size(), 1U);
  EXPECT_TRUE(failures[0].starts_with("6 files that may belong")) << failures[0];
  weir_repository_free(owner);
}

TEST_F(CApi, TheHostMayRouteKeysAndShareABudget) {
  EXPECT_EQ(weir_flink_key_group(0, 128), 94U);
  EXPECT_EQ(weir_instance_of_group(94, 2, 128), 1U);
  EXPECT_LT(weir_xxh3_key_group(B("k"), 7), 7U);
  EXPECT_EQ(weir_xxh3_key_group(B("k"), 0), WEIR_NO_GROUP);
  EXPECT_EQ(weir_instance_of_group(128, 2, 128), WEIR_NO_GROUP);

  weir_memory_budget* budget = nullptr;
  Ok(weir_memory_budget_new(1 << 20, &budget));
  weir_backend_free(std::exchange(backend, nullptr));
  options.parallelism = 2;
  options.key_hash = WEIR_HASH_HOST;
  options.memory = budget;
  Ok(weir_backend_open(&options, &backend));
  weir_memory_budget_free(budget);
  Ok(weir_set_key_in_group(backend, B("k"), 63));
  EXPECT_TRUE(Fails(weir_set_key_in_group(backend, B("k"), 64), WEIR_INVALID_ARGUMENT, "group 64"));
}

TEST_F(CApi, OlderAndNewerStructsAreUnderstood) {
  weir_state_options older = Named("value");
  older.struct_size = offsetof(weir_state_options, ttl);
  older.ttl = -1;
  EXPECT_NE(Value(older), nullptr);

  struct {
    weir_state_options known = Named("value");
    std::uint64_t unknown = 0;
  } newer;
  newer.known.struct_size = sizeof newer;
  EXPECT_NE(Value(newer.known), nullptr);
  newer.unknown = 1;
  weir_value* state = nullptr;
  EXPECT_TRUE(Fails(weir_value_declare(backend, &newer.known, &state), WEIR_INCOMPATIBLE, "lacks"));
  older.struct_size = 0;
  EXPECT_TRUE(Fails(weir_value_declare(backend, &older, &state), WEIR_INVALID_ARGUMENT, "sizeof"));

  weir_metrics metrics{.struct_size = offsetof(weir_metrics, disk_bytes), .disk_bytes = 77};
  Ok(weir_backend_metrics(backend, &metrics));
  EXPECT_EQ(metrics.disk_bytes, 77U);
}

TEST_F(CApi, BadArgumentsAreErrors) {
  constexpr weir_code kBad = WEIR_INVALID_ARGUMENT;
  weir_backend* other = nullptr;
  EXPECT_TRUE(Fails(weir_backend_open(nullptr, &other), kBad, "NULL"));
  EXPECT_EQ(weir_backend_open(&options, &other), WEIR_ALREADY_EXISTS);
  options.directory = nullptr;
  EXPECT_TRUE(Fails(weir_backend_open(&options, &other), kBad, "directory"));
  options.key_hash = 3;
  EXPECT_TRUE(Fails(weir_backend_open(&options, &other), kBad, "key hash"));
  EXPECT_EQ(other, nullptr);
  EXPECT_TRUE(Fails(weir_value_put(nullptr, B("v")), kBad, "NULL"));
  EXPECT_TRUE(Fails(weir_value_put(Value(), {nullptr, 1}), kBad, "NULL"));
  EXPECT_TRUE(Fails(weir_timers_fire(Timers(), 1, nullptr, nullptr, nullptr), kBad, "NULL"));
  EXPECT_TRUE(Fails(weir_advance_clock(backend, 2, 0), kBad, "time domain"));
  EXPECT_EQ(weir_set_key(backend, B(std::string((256 << 20) + 1, 'k'))), WEIR_LIMIT_EXCEEDED);
}

TEST_F(CApi, NoExceptionCrossesItAndTheBackendThenRefuses) {
  weir_value* value = Value();
  Ok(weir_value_put(value, B("v")));
  const auto exhaust = [](void*, weir_bytes, weir_bytes) -> bool { throw std::bad_alloc(); };
  EXPECT_TRUE(Fails(weir_for_each_key(backend, "test", "value", exhaust, nullptr),
                    WEIR_OUT_OF_MEMORY, "out of memory"));
  EXPECT_TRUE(Fails(weir_value_clear(value), WEIR_OUT_OF_MEMORY, "restore"));
}

TEST_F(CApi, UseAfterCloseIsAnError) {
  weir_value* value = Value();
  weir_backend_close(backend);
  weir_backend_close(backend);
  EXPECT_TRUE(Fails(weir_value_put(value, B("v")), WEIR_CANCELLED, "closed"));
  EXPECT_TRUE(Fails(weir_set_key(backend, B("k")), WEIR_CANCELLED, "closed"));
}

}  // namespace
}  // namespace weir::test
