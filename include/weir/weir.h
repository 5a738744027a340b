// Weir for C99, and for every language that can call it. The C++ headers beside this one have the
// rules in full, and docs/embedding.md says what to call when.
//
// Errors   A call that can fail returns a weir_code, and leaves its outputs alone if it does.
// Options  Zero a struct, set `struct_size` to its sizeof, and then the fields you need. Zero
//          is always the default. Structs only grow at their end, so old programs keep working.
// Bytes    What you pass is copied. What you get is valid until the next call on the same backend
//          or its handles, and may be an argument of that call. Names are NUL-terminated.
// Threads  One thread at a time may use a backend and its handles. All else is thread-safe.
// Handles  Those of states belong to their backend. Free the others with their own function, which
//          takes NULL too, in any order. Callbacks must return, and must not free a handle in use.
#ifndef WEIR_WEIR_H
#define WEIR_WEIR_H

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// ---- Errors and bytes ----

typedef int32_t weir_code;
enum {
  WEIR_OK = 0,
  WEIR_INVALID_ARGUMENT = 1,  // The call or its input is wrong. Nothing has changed.
  WEIR_NOT_FOUND = 2,         // A named snapshot or state does not exist. Never an absent key.
  WEIR_ALREADY_EXISTS = 3,
  WEIR_INCOMPATIBLE = 4,    // Kinds, schemas, key groups or versions do not match.
  WEIR_LIMIT_EXCEEDED = 5,  // Nothing has changed.
  WEIR_CORRUPTION = 6,
  WEIR_IO_ERROR = 7,
  WEIR_CANCELLED = 8,  // The work was aborted, or its owner was closed.
  // After one of these two, a backend refuses every call. Free it, and restore.
  WEIR_OUT_OF_MEMORY = 9,
  WEIR_INTERNAL = 10,

  WEIR_FENCED = 11  // Another process has claimed the job.
};

// What went wrong in this thread's last failed call. Valid until its next failure.
const char* weir_last_error(void);

// `data` may be NULL if `size` is 0.
typedef struct weir_bytes {
  const void* data;
  size_t size;
} weir_bytes;

// ---- Key groups ----

// Each of these gives WEIR_NO_GROUP if an argument is out of range.
#define WEIR_NO_GROUP UINT32_MAX
uint32_t weir_xxh3_key_group(weir_bytes key, uint32_t key_groups);
uint32_t weir_flink_key_group(int32_t java_hash_code, uint32_t key_groups);
uint32_t weir_instance_of_group(uint32_t group, uint32_t parallelism, uint32_t key_groups);

// ---- Backends ----

// One limit for all the backends that are given it.
typedef struct weir_memory_budget weir_memory_budget;
weir_code weir_memory_budget_new(size_t bytes, weir_memory_budget** budget);
void weir_memory_budget_free(weir_memory_budget* budget);

// What stored bytes mean, in the type language of docs/serializers.md.
typedef struct weir_schema {
  const char* type;  // "bytes" by default.
  uint32_t version;  // 1 by default.
} weir_schema;

enum { WEIR_HASH_XXH3 = 0, WEIR_HASH_FLINK = 1, WEIR_HASH_HOST = 2 };
enum { WEIR_EVENT_TIME = 0, WEIR_PROCESSING_TIME = 1 };

typedef struct weir_backend_options {
  size_t struct_size;
  const char* directory;    // For working files. Required.
  const char* operator_id;  // "default" by default.
  uint32_t instance;
  uint32_t parallelism;  // 1 by default.
  uint32_t key_groups;   // 128 by default.
  int32_t key_hash;
  weir_schema key_schema;
  const weir_memory_budget* memory;  // By default, 256 MiB for this backend alone.
} weir_backend_options;

// One parallel instance of an operator.
typedef struct weir_backend weir_backend;
weir_code weir_backend_open(const weir_backend_options* options, weir_backend** backend);

// Gives back threads, files and memory. Later calls fail with WEIR_CANCELLED.
void weir_backend_close(weir_backend* backend);
// Closes it if need be, and frees it along with the handles of its states.
void weir_backend_free(weir_backend* backend);

// Keyed state and timers act on the current key and namespace. Setting the key empties the
// namespace. The second form is for WEIR_HASH_HOST.
weir_code weir_set_key(weir_backend* backend, weir_bytes key);
weir_code weir_set_key_in_group(weir_backend* backend, weir_bytes key, uint32_t group);
weir_code weir_set_namespace(weir_backend* backend, weir_bytes name_space);

// The watermark or processing time, which decide what is due and what has expired.
weir_code weir_advance_clock(weir_backend* backend, int32_t domain, int64_t time);
// The time of the current record, from which a TTL in event time counts.
weir_code weir_set_event_time(weir_backend* backend, int64_t time);

// Set `struct_size` before asking. Fields that this library does not know become 0.
typedef struct weir_metrics {
  size_t struct_size;
  uint64_t written;  // These three are sums over all states.
  uint64_t skipped_unchanged;
  uint64_t skipped_stale;
  uint64_t memory_reads;
  uint64_t disk_reads;
  uint64_t stalls;
  uint64_t memory_bytes;
  uint64_t disk_bytes;
} weir_metrics;
weir_code weir_backend_metrics(weir_backend* backend, weir_metrics* metrics);

// ---- Declaring state ----

// A callback's code other than WEIR_OK ends the call, which returns it. Bytes that a callback hands
// back are copied as soon as it returns. These two must not use the backend.
typedef weir_code (*weir_migrate_fn)(void* context, weir_schema stored_schema, weir_bytes stored,
                                     weir_bytes* migrated);
typedef weir_code (*weir_merge_fn)(void* context, weir_bytes first, weir_bytes second,
                                   weir_bytes* merged);

// These return false to stop, and may use the backend.
typedef bool (*weir_element_fn)(void* context, weir_bytes element);
typedef bool (*weir_pair_fn)(void* context, weir_bytes first, weir_bytes second);

// A stored field, by its path, that the declared type has under another name or has lost.
typedef struct weir_field_change {
  const char* field;
  const char* new_name;  // NULL if it is dropped.
} weir_field_change;

typedef struct weir_state_options {
  size_t struct_size;
  const char* owner;  // Together they identify the state. The name is required.
  const char* name;
  weir_schema value_schema;
  weir_schema map_key_schema;
  weir_schema namespace_schema;
  int64_t ttl;  // In the unit of the clock. By default nothing expires.
  int32_t ttl_domain;
  bool ttl_refresh_on_read;
  const char* const* indexed_fields;
  size_t indexed_field_count;
  // Rewrites restored values of another schema. By default the rules of the type language do.
  weir_migrate_fn migrate;
  void* migrate_context;
  // Without `migrate`, a type that both loses and gains fields must list each that it loses.
  const weir_field_change* field_changes;
  size_t field_change_count;
} weir_state_options;

// Visits each key and namespace for which a keyed state holds anything.
weir_code weir_for_each_key(weir_backend* backend, const char* owner, const char* name,
                            weir_pair_fn visit, void* context);
// Removes a state of any kind with all its data.
weir_code weir_drop_state(weir_backend* backend, const char* owner, const char* name);

// ---- Write filters ----

typedef int32_t weir_outcome;
enum { WEIR_WRITTEN = 0, WEIR_UNCHANGED = 1, WEIR_STALE = 2 };

// The checks run in this order, and the first write of an entry passes them all.
typedef struct weir_filter {
  size_t struct_size;
  bool skip_stale;  // Skips an event that is not later than the last one that `clock` accepted.
  uint8_t clock;
  bool skip_equal_bytes;
  // Must not use the backend.
  weir_code (*judge)(void* context, weir_bytes stored, weir_bytes incoming, weir_outcome* outcome);
  void* judge_context;
} weir_filter;

// ---- Keyed state ----

typedef struct weir_value weir_value;
weir_code weir_value_declare(weir_backend* backend, const weir_state_options* options,
                             weir_value** state);
weir_code weir_value_get(weir_value* state, weir_bytes* value, bool* found);
weir_code weir_value_put(weir_value* state, weir_bytes value);
weir_code weir_value_put_filtered(weir_value* state, weir_bytes value, const weir_filter* filter,
                                  int64_t event_time, weir_outcome* outcome);
weir_code weir_value_clear(weir_value* state);
// Folds the values of other namespaces into that of the current one, and clears them.
weir_code weir_value_merge_namespaces(weir_value* state, const weir_bytes* sources, size_t count,
                                      weir_merge_fn merge, void* context);

typedef struct weir_list weir_list;
weir_code weir_list_declare(weir_backend* backend, const weir_state_options* options,
                            weir_list** state);
weir_code weir_list_append(weir_list* state, weir_bytes element);
weir_code weir_list_for_each(weir_list* state, weir_element_fn visit, void* context);
weir_code weir_list_clear(weir_list* state);
weir_code weir_list_merge_namespaces(weir_list* state, const weir_bytes* sources, size_t count);

typedef struct weir_map weir_map;
weir_code weir_map_declare(weir_backend* backend, const weir_state_options* options,
                           weir_map** state);
weir_code weir_map_get(weir_map* state, weir_bytes map_key, weir_bytes* value, bool* found);
weir_code weir_map_put(weir_map* state, weir_bytes map_key, weir_bytes value);
weir_code weir_map_put_filtered(weir_map* state, weir_bytes map_key, weir_bytes value,
                                const weir_filter* filter, int64_t event_time,
                                weir_outcome* outcome);
weir_code weir_map_remove(weir_map* state, weir_bytes map_key);
// In byte order, from `from` up to, but not including, `to`. Either may be NULL.
weir_code weir_map_for_each(weir_map* state, const weir_bytes* from, const weir_bytes* to,
                            weir_pair_fn visit, void* context);
weir_code weir_map_clear(weir_map* state);

// ---- Timers ----

// Runs with the timer's key and namespace current, and may use the backend. The two views are valid
// until it sets another key or namespace.
typedef weir_code (*weir_timer_fn)(void* context, int64_t time, weir_bytes key,
                                   weir_bytes name_space);

typedef struct weir_timers weir_timers;
weir_code weir_timers_declare(weir_backend* backend, const weir_state_options* options,
                              int32_t domain, weir_timers** timers);
weir_code weir_timers_register(weir_timers* timers, int64_t time);
weir_code weir_timers_delete(weir_timers* timers, int64_t time);
weir_code weir_timers_next(weir_timers* timers, int64_t* time, bool* found);
// Fires what is due, in time order. If `*fired` is `limit`, more may be due. `fired` may be NULL.
weir_code weir_timers_fire(weir_timers* timers, size_t limit, weir_timer_fn on_timer, void* context,
                           size_t* fired);

// ---- Operator state ----

// A split list stays with its instance, and at a new parallelism the entries of all are dealt
// round-robin. Of a union list, every instance gets all.
enum { WEIR_SPLIT = 0, WEIR_UNION = 1 };

typedef struct weir_operator_list weir_operator_list;
weir_code weir_operator_list_declare(weir_backend* backend, const weir_state_options* options,
                                     int32_t redistribution, weir_operator_list** state);
weir_code weir_operator_list_append(weir_operator_list* state, weir_bytes entry);
weir_code weir_operator_list_for_each(weir_operator_list* state, weir_element_fn visit,
                                      void* context);
weir_code weir_operator_list_clear(weir_operator_list* state);

// A map that the host keeps equal on all instances.
typedef struct weir_broadcast weir_broadcast;
weir_code weir_broadcast_declare(weir_backend* backend, const weir_state_options* options,
                                 weir_broadcast** state);
weir_code weir_broadcast_get(weir_broadcast* state, weir_bytes key, weir_bytes* value, bool* found);
weir_code weir_broadcast_put(weir_broadcast* state, weir_bytes key, weir_bytes value);
weir_code weir_broadcast_remove(weir_broadcast* state, weir_bytes key);
weir_code weir_broadcast_for_each(weir_broadcast* state, weir_pair_fn visit, void* context);
weir_code weir_broadcast_clear(weir_broadcast* state);

// ---- Snapshots ----

#define WEIR_RETAIN_ALL UINT32_MAX

// The message is valid until it returns.
typedef void (*weir_failure_fn)(void* context, weir_code code, const char* message);

// Where a function takes these, NULL means the defaults.
typedef struct weir_repository_options {
  size_t struct_size;
  uint32_t retain;           // How many of this job's snapshots to keep; 3 by default.
  uint32_t transfers;        // How many files move at a time; 4 by default.
  uint32_t grace_seconds;    // After which an idle unpublished snapshot goes; 3600 by default.
  uint32_t deadline_millis;  // How long an S3 request may make no progress; 60000 by default.
  // Gets each failure of the collector that runs within publishing and aborting, on their thread.
  weir_failure_fn on_collector_failure;
  void* failure_context;
} weir_repository_options;

// A complete snapshot. `uri` is a root, which means its newest one, or from weir_snapshot_uri().
typedef struct weir_snapshot weir_snapshot;
weir_code weir_snapshot_load(const char* uri, const weir_repository_options* options,
                             weir_snapshot** snapshot);
uint64_t weir_snapshot_id(const weir_snapshot* snapshot);
const char* weir_snapshot_uri(const weir_snapshot* snapshot);  // Valid until it is freed.
void weir_snapshot_free(weir_snapshot* snapshot);

// Like weir_backend_open(), but starts from a snapshot of any parallelism.
weir_code weir_backend_restore(const weir_backend_options* options, const weir_snapshot* snapshot,
                               weir_backend** backend);

// One job's access to a root: a path or s3://bucket/prefix. Its calls wait for the store.
typedef struct weir_repository weir_repository;
weir_code weir_repository_open(const char* uri, const weir_repository_options* options,
                               weir_repository** repository);
// Continues the job that took the snapshot: its files are reused, and its snapshots expire. The
// former owner gets WEIR_FENCED from then on, so processes that only join must not claim.
weir_code weir_repository_claim(weir_repository* repository, const weir_snapshot* snapshot);
// Lets later snapshots go without an operator that the job's earlier ones hold.
weir_code weir_repository_drop_operator(weir_repository* repository, const char* operator_id);
// Expires old snapshots, and deletes the files that none needs. Publishing does it too.
weir_code weir_repository_collect(weir_repository* repository);
// How many steps of the collector have failed. While it rises, the root may be growing.
uint64_t weir_repository_collector_failures(const weir_repository* repository);
void weir_repository_free(weir_repository* repository);

// A snapshot that is not yet published. It needs every instance of each operator.
typedef struct weir_pending weir_pending;
weir_code weir_repository_begin(weir_repository* repository, const char* const* operator_ids,
                                size_t count, weir_pending** pending);
// For instances in other processes, which add their parts and wait.
weir_code weir_repository_join(weir_repository* repository, uint64_t id, weir_pending** pending);
uint64_t weir_pending_id(const weir_pending* pending);

// Freezes the backend's state, and returns at once. It is stored in the background, and the backend
// must stay open until then.
weir_code weir_backend_snapshot(weir_backend* backend, weir_pending* pending);

// Waits until all that was added through this handle is stored.
weir_code weir_pending_wait(weir_pending* pending);
// Waits, and then makes the snapshot complete, durably and atomically.
weir_code weir_pending_publish(weir_pending* pending);
// Stops the uploads, and makes sure that it is never published.
weir_code weir_pending_abort(weir_pending* pending);
void weir_pending_free(weir_pending* pending);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-use-using, readability-identifier-naming)

#endif
