// A host in C99, on the shared library. Programs are built against what this file pins, so only
// ever add to it.
//
// Usage: from_c_test TEST

#define _XOPEN_SOURCE 700  // NOLINT(bugprone-reserved-identifier): it asks for POSIX.

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "weir/weir.h"

#define CHECK(condition) Check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == WEIR_OK)
#define FAILS(call, code, phrase) CHECK((call) == (code) && strstr(weir_last_error(), phrase))
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { kLogBytes = 512 };

static void Check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: expected %s\nlast error: %s\n", line, condition, weir_last_error());
  exit(1);
}

static weir_bytes B(const char* text) { return (weir_bytes){text, strlen(text)}; }

static bool Equal(weir_bytes a, weir_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static bool Is(weir_bytes bytes, const char* text) { return Equal(bytes, B(text)); }

// Adds the bytes and a separator to a string of kLogBytes.
static void Log(char* log, weir_bytes bytes, const char* separator) {
  const size_t size = strlen(log);
  snprintf(log + size, kLogBytes - size, "%.*s%s", (int)bytes.size,
           bytes.size > 0 ? (const char*)bytes.data : "", separator);
}

static weir_backend_options Options(void) {
  return (weir_backend_options){.struct_size = sizeof(weir_backend_options), .directory = "work"};
}

static weir_state_options Named(const char* name) {
  return (weir_state_options){.struct_size = sizeof(weir_state_options), .name = name};
}

typedef struct Instance {
  weir_backend* backend;
  weir_value* value;
  weir_list* list;
  weir_map* map;
  weir_timers* timers;
} Instance;

static Instance Declare(weir_backend* backend) {
  Instance own = {.backend = backend};
  const weir_state_options states[] = {Named("value"), Named("list"), Named("map"),
                                       Named("timers")};
  OK(weir_value_declare(backend, &states[0], &own.value));
  OK(weir_list_declare(backend, &states[1], &own.list));
  OK(weir_map_declare(backend, &states[2], &own.map));
  OK(weir_timers_declare(backend, &states[3], WEIR_EVENT_TIME, &own.timers));
  return own;
}

static Instance Open(weir_backend_options options) {
  weir_backend* backend = NULL;
  OK(weir_backend_open(&options, &backend));
  return Declare(backend);
}

static bool Holds(weir_value* state, const char* text) {
  weir_bytes value;
  bool found = false;
  OK(weir_value_get(state, &value, &found));
  return text != NULL ? found && Is(value, text) : !found;
}

static weir_metrics Metrics(weir_backend* backend) {
  weir_metrics metrics = {.struct_size = sizeof metrics};
  OK(weir_backend_metrics(backend, &metrics));
  return metrics;
}

// ---- Cuts ----

// Keeps the cut's files in the current folder, under their ids, and returns its description.
static weir_bytes Store(weir_cut* cut) {
  weir_bytes description;
  const weir_file* files = NULL;
  size_t count = 0;
  OK(weir_cut_wait(cut, &description, &files, &count));
  CHECK(count > 0);
  for (size_t i = 0; i < count; ++i) {
    OK(weir_cut_verify(cut, files[i].id));
    CHECK(files[i].size > 0 && link(files[i].path, files[i].id) == 0);
  }
  return (weir_bytes){memcpy(malloc(description.size), description.data, description.size),
                      description.size};
}

static weir_code Fetch(void* result, const weir_file* files, size_t count) {
  for (size_t i = 0; i < count; ++i) CHECK(link(files[i].id, files[i].path) == 0);
  return *(weir_code*)result;
}

static void CutsRestoreAtAnotherParallelism(void) {
  weir_backend_options options = Options();
  options.key_hash = WEIR_HASH_HOST;
  options.parallelism = 2;
  const char* const values[] = {"first", "second"};
  weir_bytes descriptions[2];
  for (uint32_t i = 0; i < 2; ++i) {
    options.instance = i;
    const Instance own = Open(options);
    OK(weir_set_key_in_group(own.backend, B("k"), weir_groups_of_instance(i, 2, 128).begin));
    OK(weir_value_put(own.value, B(values[i])));
    weir_cut* cut = NULL;
    OK(weir_backend_cut(own.backend, &cut));
    OK(weir_value_put(own.value, B("too late")));
    FAILS(weir_cut_verify(cut, "0123"), WEIR_NOT_FOUND, "0123");
    weir_backend_free(own.backend);
    weir_cut_cancel(cut);  // It is on disk already.
    descriptions[i] = Store(cut);
    weir_cut_free(cut);
  }

  options.instance = options.parallelism = 0;
  weir_code fetched = -5;
  weir_restore_source source = {.struct_size = sizeof source,
                                .descriptions = descriptions,
                                .description_count = 2,
                                .fetch = Fetch,
                                .fetch_context = &fetched};
  weir_backend* backend = NULL;
  FAILS(weir_backend_restore_cuts(&options, &source, &backend), -5, "callback");
  fetched = WEIR_OK;
  OK(weir_backend_restore_cuts(&options, &source, &backend));
  Instance own = Declare(backend);
  for (uint32_t i = 0; i < 2; ++i) {
    OK(weir_set_key_in_group(backend, B("k"), 64 * i));
    CHECK(Holds(own.value, values[i]));
  }
  weir_backend_free(backend);

  source.description_count = 1;
  CHECK(weir_backend_restore_cuts(&options, &source, &backend) != WEIR_OK);
  source.partial = true;
  options.groups = (weir_group_range){0, 65};
  OK(weir_backend_restore_cuts(&options, &source, &backend));
  own = Declare(backend);
  OK(weir_set_key_in_group(backend, B("k"), 64));
  CHECK(Holds(own.value, NULL));
  FAILS(weir_set_key_in_group(backend, B("k"), 65), WEIR_INVALID_ARGUMENT, "groups 0 to 64");
  weir_backend_free(backend);

  source.fetch = NULL;
  FAILS(weir_backend_restore_cuts(&options, &source, &backend), WEIR_INVALID_ARGUMENT, "fetch");
  source.descriptions = NULL;
  FAILS(weir_backend_restore_cuts(&options, &source, &backend), WEIR_INVALID_ARGUMENT, "NULL");
  for (int i = 0; i < 2; ++i) free((void*)descriptions[i].data);
}

static void ADamagedFileOfACutIsFound(void) {
  const Instance own = Open(Options());
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_value_put(own.value, B("v")));
  weir_cut* cut = NULL;
  OK(weir_backend_cut(own.backend, &cut));
  weir_bytes description;
  const weir_file* files = NULL;
  size_t count = 0;
  OK(weir_cut_wait(cut, &description, &files, &count));
  FILE* file = fopen(files[0].path, "r+");
  CHECK(file != NULL && fputs("damage", file) >= 0 && fclose(file) == 0);
  CHECK(weir_cut_verify(cut, files[0].id) == WEIR_CORRUPTION);

  weir_cursor* cursor = NULL;
  const weir_entry* entry = NULL;
  OK(weir_cursor_open(cut, NULL, NULL, &cursor));
  for (int i = 0; i < 2; ++i) CHECK(weir_cursor_next(cursor, &entry) == WEIR_CORRUPTION);
  weir_cursor_free(cursor);
  weir_cut_free(cut);
  weir_backend_free(own.backend);
}

static void CursorsOutliveTheirCutAndBackend(void) {
  const Instance own = Open(Options());
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_set_namespace(own.backend, B("n")));
  OK(weir_value_put(own.value, B("v")));
  OK(weir_list_append(own.list, B("b")));
  OK(weir_list_append(own.list, B("a")));
  OK(weir_map_put(own.map, B("m"), B("w")));
  OK(weir_timers_register(own.timers, 7));
  weir_cut* cut = NULL;
  weir_cursor *all = NULL, *list = NULL;
  OK(weir_backend_cut(own.backend, &cut));
  OK(weir_list_clear(own.list));
  OK(weir_cursor_open(cut, NULL, NULL, &all));
  FAILS(weir_cursor_open(cut, "owner", NULL, &list), WEIR_INVALID_ARGUMENT, "name");
  OK(weir_cursor_open(cut, NULL, "list", &list));
  weir_cut_free(cut);
  weir_backend_free(own.backend);

  char log[kLogBytes] = "";
  const weir_entry* entry = NULL;
  int entries = 0;
  for (; OK(weir_cursor_next(all, &entry)), entry != NULL; ++entries) {
    CHECK(Is(entry->key, "k") && Is(entry->name_space, "n"));
    CHECK(entry->group == weir_xxh3_key_group(B("k"), 128));
    CHECK(entry->state->kind != WEIR_KIND_EVENT_TIMERS || entry->time == 7);
    Log(log, B(entry->state->name), ":");
    Log(log, entry->map_key, "=");
    Log(log, entry->value, " ");
  }
  CHECK(entries == 5 && strstr(log, "value:=v ") && strstr(log, "list:=b list:=a ") &&
        strstr(log, "map:m=w ") && strstr(log, "timers:= "));
  log[0] = '\0';
  while (OK(weir_cursor_next(list, &entry)), entry != NULL) Log(log, entry->value, " ");
  CHECK(strcmp(log, "b a ") == 0);
  weir_cursor_free(all);
  weir_cursor_free(list);
}

static void EntriesAreReadWithoutACut(void) {
  const Instance own = Open(Options());
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_list_append(own.list, B("b")));
  OK(weir_list_append(own.list, B("a")));
  OK(weir_value_put(own.value, B("of another state")));
  weir_cursor* cursor = NULL;
  FAILS(weir_backend_entries(own.backend, NULL, "absent", &cursor), WEIR_NOT_FOUND, "absent");
  FAILS(weir_backend_entries(own.backend, NULL, NULL, &cursor), WEIR_INVALID_ARGUMENT, "NULL");
  OK(weir_backend_entries(own.backend, NULL, "list", &cursor));
  CHECK(Metrics(own.backend).bytes_drained == 0);
  OK(weir_list_clear(own.list));
  weir_backend_free(own.backend);

  char log[kLogBytes] = "";
  const weir_entry* entry = NULL;
  while (OK(weir_cursor_next(cursor, &entry)), entry != NULL) Log(log, entry->value, " ");
  CHECK(strcmp(log, "b a ") == 0);
  weir_cursor_free(cursor);
}

// ---- State in files ----

// Replaces the instance with one that has all of its state in files.
static Instance Restart(Instance own) {
  weir_cut* cut = NULL;
  OK(weir_backend_cut(own.backend, &cut));
  const weir_bytes description = Store(cut);
  weir_cut_free(cut);
  weir_backend_free(own.backend);

  const weir_backend_options options = Options();
  weir_code fetched = WEIR_OK;
  const weir_restore_source source = {.struct_size = sizeof source,
                                      .descriptions = &description,
                                      .description_count = 1,
                                      .fetch = Fetch,
                                      .fetch_context = &fetched};
  weir_backend* backend = NULL;
  OK(weir_backend_restore_cuts(&options, &source, &backend));
  free((void*)description.data);
  return Declare(backend);
}

static bool LogUntilX(void* log, weir_bytes map_key, weir_bytes value) {
  Log(log, map_key, "");
  return !Is(value, "x");
}

static void AMapIsScannedBackwards(void) {
  Instance own = Open(Options());
  const weir_bytes b = B("b"), d = B("d");
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_map_put(own.map, B("a"), B("v")));
  OK(weir_map_put(own.map, B("c"), B("v")));
  own = Restart(own);
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_map_put(own.map, b, B("v")));
  OK(weir_map_put(own.map, d, B("v")));

  char log[kLogBytes] = "";
  OK(weir_map_for_each_backwards(own.map, NULL, NULL, LogUntilX, log));
  Log(log, B(""), " ");
  OK(weir_map_for_each_backwards(own.map, &b, &d, LogUntilX, log));
  Log(log, B(""), " ");
  OK(weir_map_put(own.map, B("c"), B("x")));
  OK(weir_map_for_each_backwards(own.map, NULL, NULL, LogUntilX, log));
  CHECK(strcmp(log, "dcba cb dc") == 0);
  FAILS(weir_map_for_each_backwards(own.map, NULL, NULL, NULL, log), WEIR_INVALID_ARGUMENT, "NULL");
  weir_backend_free(own.backend);
}

static void AFilterMayCompareOnlyInMemory(void) {
  Instance own = Open(Options());
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_value_put(own.value, B("v")));
  OK(weir_map_put(own.map, B("m"), B("v")));
  own = Restart(own);
  OK(weir_set_key(own.backend, B("k")));

  weir_filter filter = {
      .struct_size = sizeof filter, .skip_equal_bytes = true, .only_in_memory = 1};
  weir_outcome first, second;
  OK(weir_value_put_filtered(own.value, B("v"), &filter, 0, &first));
  OK(weir_value_put_filtered(own.value, B("v"), &filter, 0, &second));
  CHECK(first == WEIR_WRITTEN && second == WEIR_UNCHANGED && Metrics(own.backend).disk_reads == 0);

  filter.struct_size = offsetof(weir_filter, only_in_memory);  // As an older program has it.
  OK(weir_map_put_filtered(own.map, B("m"), B("v"), &filter, 0, &first));
  CHECK(first == WEIR_UNCHANGED && Metrics(own.backend).disk_reads == 1);
  weir_backend_free(own.backend);
}

// ---- Snapshots ----

typedef struct Listing {
  int wanted;
  int seen;
  uint64_t last_id;
} Listing;

static bool CheckSnapshot(void* context, const weir_snapshot_info* info) {
  Listing* listing = context;
  weir_snapshot* snapshot = NULL;
  OK(weir_snapshot_load(info->uri, NULL, &snapshot));
  CHECK(weir_snapshot_id(snapshot) == info->id && info->id > listing->last_id);
  weir_snapshot_free(snapshot);
  CHECK(info->operator_count == 1 && strcmp(info->operator_ids[0], "default") == 0);
  CHECK(llabs(info->published_millis / 1000 - time(NULL)) < 3600);
  CHECK(listing->seen == 0 ? info->uploaded_bytes == info->bytes
                           : info->uploaded_bytes < info->bytes);
  listing->last_id = info->id;
  return ++listing->seen < listing->wanted;
}

static void SnapshotsAreListed(void) {
  const Instance own = Open(Options());
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_value_put(own.value, B("v")));
  OK(weir_backend_flush(own.backend));
  weir_repository* repository = NULL;
  OK(weir_repository_open("root", NULL, &repository));
  for (int i = 0; i < 2; ++i) {
    const char* const id = "default";
    weir_pending* pending = NULL;
    weir_cut* cut = NULL;
    OK(weir_repository_begin(repository, &id, 1, &pending));
    OK(weir_backend_cut(own.backend, &cut));
    OK(weir_pending_add(pending, cut));
    weir_cut_free(cut);
    OK(weir_pending_publish(pending));
    weir_pending_free(pending);
  }
  Listing all = {.wanted = 9}, first = {.wanted = 1};
  OK(weir_repository_list(repository, CheckSnapshot, &all));
  OK(weir_repository_list(repository, CheckSnapshot, &first));
  CHECK(all.seen == 2 && first.seen == 1);
  weir_repository_free(repository);
  weir_backend_free(own.backend);
}

// ---- Batches ----

static bool LogElement(void* log, weir_bytes element) {
  Log(log, element, " ");
  return true;
}

static void ABatchHasEveryVerb(void) {
  const Instance own = Open(Options());
  const weir_filter newer = {.struct_size = sizeof newer, .skip_stale = true, .clock = 2};
  const weir_bytes k = B("k"), m = B("m");
  const weir_request requests[] = {
      {own.value, WEIR_PUT, .key = k, .value = B("v"), .filter = &newer, .event_time = 5},
      {own.value, WEIR_PUT, .key = k, .value = B("old"), .filter = &newer, .event_time = 4},
      {own.value, WEIR_GET, .key = k},
      {own.value, WEIR_GET, .key = k, .name_space = B("n")},
      {own.map, WEIR_PUT, .key = k, .map_key = m, .value = B("w")},
      {own.map, WEIR_GET, .key = k, .map_key = m},
      {own.map, WEIR_REMOVE, .key = k, .map_key = m},
      {own.map, WEIR_GET, .key = k, .map_key = m},
      {own.map, WEIR_PUT, .key = k, .map_key = m, .filter = &newer},
      {own.map, WEIR_CLEAR, .key = k},
      {own.map, WEIR_GET, .key = k, .map_key = m},
      {own.list, WEIR_ADD, .key = k, .value = B("gone")},
      {own.list, WEIR_CLEAR, .key = k},
      {own.list, WEIR_ADD, .key = k, .value = B("kept")},
      {own.timers, WEIR_ADD, .key = k, .timer = 1},
      {own.timers, WEIR_ADD, .key = k, .name_space = B("n"), .timer = 2},
      {own.timers, WEIR_REMOVE, .key = k, .timer = 1}};
  weir_reply replies[COUNT(requests)];
  size_t done = 0;
  OK(weir_run_batch(own.backend, requests, COUNT(requests), replies, &done));
  CHECK(done == COUNT(requests));
  CHECK(replies[0].outcome == WEIR_WRITTEN && replies[1].outcome == WEIR_STALE);
  CHECK(replies[2].found && Is(replies[2].value, "v") && !replies[3].found);
  CHECK(Is(replies[5].value, "w") && !replies[7].found && !replies[10].found);

  char log[kLogBytes] = "";
  OK(weir_list_for_each(own.list, LogElement, log));
  CHECK(strcmp(log, "kept ") == 0);
  int64_t time = 0;
  bool found = false;
  OK(weir_value_filter_time(own.value, 2, &time, &found));
  CHECK(found && time == 5);
  weir_timer timer;
  OK(weir_timers_peek(own.timers, &timer, &found));
  CHECK(found && timer.time == 2 && timer.group == weir_xxh3_key_group(k, 128));
  OK(weir_timers_pop(own.timers, &timer, &found));
  CHECK(found && Is(timer.key, "k") && Is(timer.name_space, "n"));
  OK(weir_timers_pop(own.timers, &timer, &found));
  CHECK(!found);
  weir_backend_free(own.backend);
}

// Each put stores a value that the batch before replied with, or else a new one.
static void BatchesAgreeWithAnArray(void) {
  enum { kKeys = 26, kMost = 100 };
  static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
  const Instance own = Open(Options());
  int sizes[kKeys] = {0};  // Each value is a start of `letters`. 0 is none.
  weir_reply before[kMost] = {0}, replies[kMost];
  unsigned short seed[3] = {1, 2, 3};
  for (int round = 0; round < 200; ++round) {
    weir_request requests[kMost];
    int expected[kMost];
    const size_t count = 1 + nrand48(seed) % kMost;
    for (size_t i = 0; i < count; ++i) {
      const long key = nrand48(seed) % kKeys;
      const int32_t verb = (int32_t[]){WEIR_GET, WEIR_PUT, WEIR_CLEAR}[nrand48(seed) % 3];
      const weir_bytes fresh = {letters, 1 + nrand48(seed) % kKeys};
      requests[i] = (weir_request){own.value, verb, .key = {letters + key, 1},
                                   .value = before[i].found ? before[i].value : fresh};
      expected[i] = verb == WEIR_GET ? sizes[key] : 0;
      if (verb != WEIR_GET) sizes[key] = verb == WEIR_PUT ? (int)requests[i].value.size : 0;
    }
    OK(weir_run_batch(own.backend, requests, count, replies, NULL));
    for (size_t i = 0; i < count; ++i) {
      CHECK(replies[i].found == (expected[i] > 0));
      CHECK(Equal(replies[i].value, (weir_bytes){letters, expected[i]}));
    }
    memset(before, 0, sizeof before);
    memcpy(before, replies, count * sizeof *replies);
  }
  weir_backend_free(own.backend);
}

static void ABatchStopsAtAFailure(void) {
  weir_backend_options options = Options();
  const Instance other = Open(options);
  options.key_hash = WEIR_HASH_HOST;
  options.parallelism = 2;
  const Instance own = Open(options);
  weir_request requests[] = {{own.value, WEIR_PUT, .group = 3, .value = B("v")},
                             {own.value, WEIR_GET, .group = 3},
                             {own.list, WEIR_GET, .group = 64}};
  weir_reply replies[3];
  size_t done = 9;
  const weir_code bad = WEIR_INVALID_ARGUMENT;
  FAILS(weir_run_batch(own.backend, requests, 3, replies, &done), bad,
        "requests[2]: its state has");
  requests[2].state = other.value;
  FAILS(weir_run_batch(own.backend, requests, 3, replies, &done), bad, "not one of this backend");
  FAILS(weir_run_batch(own.backend, requests, 3, NULL, &done), bad, "NULL");
  CHECK(done == 0 && Metrics(own.backend).written == 0);
  requests[2].state = own.value;
  FAILS(weir_run_batch(own.backend, requests, 3, replies, &done), bad, "group 64");
  CHECK(done == 2 && Is(replies[1].value, "v"));
  OK(weir_run_batch(own.backend, NULL, 0, NULL, NULL));
  FAILS(weir_map_clear((weir_map*)own.value), bad, "another kind");
  weir_backend_free(own.backend);
  weir_backend_free(other.backend);
}

// ---- Backends ----

static bool CheckState(void* seen, const weir_state_info* state) {
  if (strcmp(state->name, "aging") == 0) {
    CHECK(state->kind == WEIR_KIND_VALUE && strcmp(state->value_schema.type, "string") == 0);
    CHECK(state->ttl == 5 && state->ttl_domain == WEIR_EVENT_TIME && Is(state->host_data, "new"));
  }
  CHECK(state->kind != WEIR_KIND_EVENT_TIMERS || Is(state->host_data, "queue"));
  *(unsigned*)seen |= 1U << state->kind;
  return true;
}

static void StatesAreAmendedAndListed(void) {
  const Instance own = Open(Options());
  weir_state_options aging = Named("aging");
  aging.value_schema.type = "string";
  aging.ttl = 50;
  aging.host_data = B("old");
  weir_value* value = NULL;
  OK(weir_value_declare(own.backend, &aging, &value));
  const weir_request put = {value, WEIR_PUT, .value = B("v"), .event_time = 100,
                            .sets_event_time = true};
  weir_reply reply;
  OK(weir_run_batch(own.backend, &put, 1, &reply, NULL));

  aging.ttl = 5;
  aging.host_data = B("new");
  OK(weir_amend_state(own.backend, &aging));
  weir_state_options timers = Named("timers");
  timers.host_data = B("queue");
  OK(weir_amend_state(own.backend, &timers));
  aging.ttl = 6;
  FAILS(weir_amend_state(own.backend, &aging), WEIR_INCOMPATIBLE, "aging");
  aging.name = "absent";
  FAILS(weir_amend_state(own.backend, &aging), WEIR_NOT_FOUND, "absent");
  unsigned kinds = 0;
  OK(weir_for_each_state(own.backend, CheckState, &kinds));
  CHECK(kinds == (1 << WEIR_KIND_VALUE | 1 << WEIR_KIND_LIST | 1 << WEIR_KIND_MAP |
                  1 << WEIR_KIND_EVENT_TIMERS));

  int64_t clock = 0;
  OK(weir_advance_clock(own.backend, WEIR_EVENT_TIME, 104));
  OK(weir_get_clock(own.backend, WEIR_EVENT_TIME, &clock));
  CHECK(clock == 104 && Holds(value, "v"));
  OK(weir_advance_clock(own.backend, WEIR_EVENT_TIME, 105));
  CHECK(Holds(value, NULL));
  weir_backend_free(own.backend);
}

static bool LogHottest(void* log, weir_bytes key, uint32_t group, uint64_t operations) {
  CHECK(group == weir_xxh3_key_group(key, 128) && operations > 1000);
  Log(log, key, "");
  return false;
}

static void FlushingAndCompactingShowInTheMetrics(void) {
  weir_memory_budget* budget = NULL;
  OK(weir_memory_budget_new(8 << 20, &budget));
  weir_backend_options options = Options();
  options.memory = budget;
  const Instance own = Open(options);
  const weir_bytes key = B("hot");
  OK(weir_value_prefetch(own.value, &key, 1));
  OK(weir_set_key(own.backend, key));
  for (int i = 0; i < 10000; ++i) OK(weir_value_put(own.value, B("v")));
  CHECK(Metrics(own.backend).operations == 10000 && Metrics(own.backend).disk_files == 0);
  char log[kLogBytes] = "";
  OK(weir_for_each_hot_key(own.backend, LogHottest, log));
  CHECK(strcmp(log, "hot") == 0);

  OK(weir_backend_pause_compaction(own.backend, true));
  OK(weir_backend_flush(own.backend));
  const weir_metrics flushed = Metrics(own.backend);
  CHECK(flushed.disk_files == 1 && flushed.bytes_drained > 0 && flushed.bytes_compacted == 0);
  CHECK(weir_memory_budget_used(budget) > 0);
  OK(weir_backend_pause_compaction(own.backend, false));
  OK(weir_value_clear(own.value));
  OK(weir_backend_compact(own.backend));
  CHECK(Metrics(own.backend).disk_bytes == 0);
  weir_backend_free(own.backend);
  weir_memory_budget_free(budget);
}

static weir_code FailBackend(void* backend, int64_t time, weir_bytes key, weir_bytes name_space) {
  (void)time, (void)key, (void)name_space;
  weir_backend_fail(backend, -3, "the sink is gone");
  return WEIR_OK;
}

static void AFailedBackendTakesNoSnapshot(void) {
  const Instance own = Open(Options());
  OK(weir_set_key(own.backend, B("k")));
  OK(weir_timers_register(own.timers, 1));
  OK(weir_advance_clock(own.backend, WEIR_EVENT_TIME, 1));
  FAILS(weir_timers_fire(own.timers, 1, FailBackend, own.backend, NULL), -3, "the sink is gone");
  weir_backend_fail(own.backend, WEIR_IO_ERROR, "a later cause");
  weir_cut* cut = NULL;
  FAILS(weir_backend_cut(own.backend, &cut), -3, "the sink is gone");
  FAILS(weir_set_event_time(own.backend, 1), -3, "restore");
  weir_backend_free(own.backend);
}

static void KeysFindTheirGroupsAndTheLibraryItsVersion(void) {
  CHECK(weir_flink_key_group_of_string(B("ab"), 128) == weir_flink_key_group(31 * 'a' + 'b', 128));
  CHECK(weir_flink_key_group_of_i64(INT64_C(5) << 32 | 3, 128) == weir_flink_key_group(6, 128));
  const weir_group_range last = weir_groups_of_instance(2, 3, 128);
  CHECK(last.begin == 86 && last.end == 128);
  CHECK(weir_groups_of_instance(3, 3, 128).begin == WEIR_NO_GROUP);
  CHECK(strcmp(weir_version(), EXPECTED_VERSION) == 0);
}

// ---- Typed keys and values ----

// The example in docs/serializers.md.
static void AStructHasTheDocumentedBytes(void) {
  const char expected[] = "\x61\1\1\x62\0\xbf\xf8\0\0\0\0\0\0\1\x7f\xfe\1\7\1\x09\0";
  const weir_bytes sku = {"a\0b", 3};
  char memory[sizeof expected - 1];
  weir_buffer out = {memory, sizeof memory};
  OK(weir_encode_nested_string(&out, sku));
  OK(weir_encode_f64(&out, 1.5));
  OK(weir_encode_bool(&out, true));
  OK(weir_encode_i16(&out, -2));
  for (uint8_t size = 7; size <= 9; size += 2) {
    OK(weir_encode_bool(&out, true));
    OK(weir_encode_u8(&out, size));
  }
  FAILS(weir_encode_u16(&out, 0), WEIR_LIMIT_EXCEEDED, "room for 1 more bytes, but needs 2");
  OK(weir_encode_bool(&out, false));
  CHECK(out.size == sizeof memory && memcmp(memory, expected, out.size) == 0);

  weir_bytes in = {memory, out.size};
  char letters[3];
  weir_buffer text = {letters, 2};
  FAILS(weir_decode_nested_string(&in, &text), WEIR_LIMIT_EXCEEDED, "needs 3");
  text.capacity = 3;
  OK(weir_decode_nested_string(&in, &text));
  CHECK(Equal((weir_bytes){letters, text.size}, sku));
  bool present = false;
  FAILS(weir_decode_bool(&in, &present), WEIR_CORRUPTION, "valid bool");
  in.size = 4;
  double price = 0;
  FAILS(weir_decode_f64(&in, &price), WEIR_CORRUPTION, "valid f64");
  in = B("endless");
  FAILS(weir_decode_nested_string(&in, &text), WEIR_CORRUPTION, "valid string");
}

// Both values come back, and the bytes of the first sort before those of the second.
#define CHECK_PAIR(type, encode, decode, low, high)                                       \
  do {                                                                                    \
    char memory[2 * sizeof(type)];                                                        \
    weir_buffer out = {memory, sizeof memory};                                            \
    weir_bytes in = {memory, sizeof memory};                                              \
    type first, second;                                                                   \
    CHECK(encode(&out, low) == WEIR_OK && encode(&out, high) == WEIR_OK);                 \
    CHECK(memcmp(memory, memory + sizeof(type), sizeof(type)) < 0);                       \
    CHECK(decode(&in, &first) == WEIR_OK && decode(&in, &second) == WEIR_OK && !in.size); \
    CHECK(first == (low) && second == (high));                                            \
  } while (false)

static void NumbersComeBackAndSort(void) {
  CHECK_PAIR(bool, weir_encode_bool, weir_decode_bool, false, true);
  CHECK_PAIR(int8_t, weir_encode_i8, weir_decode_i8, -1, 1);
  CHECK_PAIR(int16_t, weir_encode_i16, weir_decode_i16, INT16_MIN, 255);
  CHECK_PAIR(int32_t, weir_encode_i32, weir_decode_i32, -1, INT32_MAX);
  CHECK_PAIR(int64_t, weir_encode_i64, weir_decode_i64, INT64_MIN, 0);
  CHECK_PAIR(uint8_t, weir_encode_u8, weir_decode_u8, 127, 128);
  CHECK_PAIR(uint16_t, weir_encode_u16, weir_decode_u16, 255, 256);
  CHECK_PAIR(uint32_t, weir_encode_u32, weir_decode_u32, 1, UINT32_MAX);
  CHECK_PAIR(uint64_t, weir_encode_u64, weir_decode_u64, 255, UINT64_MAX - 255);
  CHECK_PAIR(float, weir_encode_f32, weir_decode_f32, -2.5F, -1.0F);
  CHECK_PAIR(double, weir_encode_f64, weir_decode_f64, -0.5, (double)INFINITY);
}

// ---- Running ----

#define TEST(name) {#name, name}
static const struct {
  const char* name;
  void (*run)(void);
} kTests[] = {
    TEST(CutsRestoreAtAnotherParallelism),
    TEST(ADamagedFileOfACutIsFound),
    TEST(CursorsOutliveTheirCutAndBackend),
    TEST(EntriesAreReadWithoutACut),
    TEST(AMapIsScannedBackwards),
    TEST(AFilterMayCompareOnlyInMemory),
    TEST(SnapshotsAreListed),
    TEST(ABatchHasEveryVerb),
    TEST(BatchesAgreeWithAnArray),
    TEST(ABatchStopsAtAFailure),
    TEST(StatesAreAmendedAndListed),
    TEST(FlushingAndCompactingShowInTheMetrics),
    TEST(AFailedBackendTakesNoSnapshot),
    TEST(KeysFindTheirGroupsAndTheLibraryItsVersion),
    TEST(AStructHasTheDocumentedBytes),
    TEST(NumbersComeBackAndSort),
};

static int Remove(const char* path, const struct stat* status, int type, struct FTW* place) {
  (void)status, (void)type, (void)place;
  return remove(path);
}

int main(int argc, char** argv) {
  for (size_t i = 0; argc == 2 && i < COUNT(kTests); ++i) {
    if (strcmp(argv[1], kTests[i].name) != 0) continue;
    char folder[] = "from-c-XXXXXX";
    CHECK(mkdtemp(folder) != NULL && chdir(folder) == 0);
    kTests[i].run();
    CHECK(chdir("..") == 0 && nftw(folder, Remove, 8, FTW_DEPTH | FTW_PHYS) == 0);
    return 0;
  }
  fprintf(stderr, "usage: from_c_test TEST\n");
  return 2;
}
