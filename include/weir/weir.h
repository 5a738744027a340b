// Weir for C99, and for every language that can call it. The C++ headers beside this one have the
// rules in full, and docs/embedding.md says what to call when.
//
// Errors   A call that can fail returns a weir_code, and leaves its outputs alone if it does.
// Options  Zero a struct, set `struct_size` to its sizeof, and then the fields you need. Zero
//          is always the default. Structs only grow at their end, so old programs keep working.
// Bytes    What you pass stays yours, and Weir keeps no pointer to it. What you get is Weir's,
//          so never change or free it. Unless a call says otherwise, it is valid until the next
//          call on the same backend or its handles, and may be an argument of that call. What a
//          callback gets is valid until it returns or uses the backend. Names are NUL-terminated.
// Threads  One thread at a time may use a cursor, or a backend and its states. All else is
//          thread-safe.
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

// Of the library that is running, such as "0.1.0". Always valid.
const char* weir_version(void);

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

// What a callback that may take long gets. It should return soon after this says true.
typedef struct weir_cancel weir_cancel;
bool weir_is_cancelled(const weir_cancel* cancel);

// ---- Typed keys and values ----

// These write and read the bytes of docs/serializers.md, which the tools can decode, and which sort
// as their values do. A tuple or struct is its fields in order. An optional is a bool, and then its
// value if that is true. A list is true before each element, and then false. A string or bytes on
// its own is its content as it is; within another type it is nested.

// Your own memory, of which the first `size` bytes are in use. A call appends to it, or fails with
// WEIR_LIMIT_EXCEEDED if there is no room.
typedef struct weir_buffer {
  void* data;
  size_t capacity;
  size_t size;
} weir_buffer;

weir_code weir_encode_bool(weir_buffer* out, bool value);
weir_code weir_encode_i8(weir_buffer* out, int8_t value);
weir_code weir_encode_i16(weir_buffer* out, int16_t value);
weir_code weir_encode_i32(weir_buffer* out, int32_t value);
weir_code weir_encode_i64(weir_buffer* out, int64_t value);
weir_code weir_encode_u8(weir_buffer* out, uint8_t value);
weir_code weir_encode_u16(weir_buffer* out, uint16_t value);
weir_code weir_encode_u32(weir_buffer* out, uint32_t value);
weir_code weir_encode_u64(weir_buffer* out, uint64_t value);
weir_code weir_encode_f32(weir_buffer* out, float value);
weir_code weir_encode_f64(weir_buffer* out, double value);
// Takes at most 2 * text.size + 1 bytes.
weir_code weir_encode_nested_string(weir_buffer* out, weir_bytes text);

// Each removes one value from the front of `in`, or fails with WEIR_CORRUPTION.
weir_code weir_decode_bool(weir_bytes* in, bool* value);
weir_code weir_decode_i8(weir_bytes* in, int8_t* value);
weir_code weir_decode_i16(weir_bytes* in, int16_t* value);
weir_code weir_decode_i32(weir_bytes* in, int32_t* value);
weir_code weir_decode_i64(weir_bytes* in, int64_t* value);
weir_code weir_decode_u8(weir_bytes* in, uint8_t* value);
weir_code weir_decode_u16(weir_bytes* in, uint16_t* value);
weir_code weir_decode_u32(weir_bytes* in, uint32_t* value);
weir_code weir_decode_u64(weir_bytes* in, uint64_t* value);
weir_code weir_decode_f32(weir_bytes* in, float* value);
weir_code weir_decode_f64(weir_bytes* in, double* value);
weir_code weir_decode_nested_string(weir_bytes* in, weir_buffer* text);

// ---- Key groups ----

// From `begin` up to, but not including, `end`.
typedef struct weir_group_range {
  uint32_t begin;
  uint32_t end;
} weir_group_range;

// Each of these gives WEIR_NO_GROUP if an argument is out of range.
#define WEIR_NO_GROUP UINT32_MAX
uint32_t weir_xxh3_key_group(weir_bytes key, uint32_t key_groups);
uint32_t weir_flink_key_group(int32_t java_hash_code, uint32_t key_groups);
uint32_t weir_flink_key_group_of_i64(int64_t key, uint32_t key_groups);
uint32_t weir_flink_key_group_of_string(weir_bytes utf8_key, uint32_t key_groups);
uint32_t weir_instance_of_group(uint32_t group, uint32_t parallelism, uint32_t key_groups);
weir_group_range weir_groups_of_instance(uint32_t instance, uint32_t parallelism,
                                         uint32_t key_groups);

// ---- Backends ----

// One limit for all the backends that are given it.
typedef struct weir_memory_budget weir_memory_budget;
weir_code weir_memory_budget_new(size_t bytes, weir_memory_budget** budget);
size_t weir_memory_budget_used(const weir_memory_budget* budget);
void weir_memory_budget_free(weir_memory_budget* budget);

// One limit on the working files of all the backends that are given it. Files that a confirmed
// snapshot holds may leave the disk. All that has been written since must fit.
typedef struct weir_disk_budget weir_disk_budget;
weir_code weir_disk_budget_new(uint64_t bytes, weir_disk_budget** budget);
uint64_t weir_disk_budget_used(const weir_disk_budget* budget);
// The part of that which cannot leave. Take a snapshot well before it reaches the limit.
uint64_t weir_disk_budget_pinned(const weir_disk_budget* budget);
void weir_disk_budget_free(weir_disk_budget* budget);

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
  weir_group_range groups;           // To own; by default weir_groups_of_instance().
  bool host_checks_expiry;   // A TTL then only frees the disk, and reads may find expired entries.
  uint64_t max_union_bytes;  // Of a restored union list, times the parallelism; 256 MiB by default.
  bool download_first;       // A restore returns only when all its files are on the disk.
  // How long a read of a remote file may take over all its tries, and how long a writer waits for
  // room on the disk. Then the backend fails. 60000 by default.
  uint32_t deadline_millis;
  const weir_disk_budget* local_disk;  // By default, all files come to the disk and stay there.
} weir_backend_options;

// One parallel instance of an operator.
typedef struct weir_backend weir_backend;
weir_code weir_backend_open(const weir_backend_options* options, weir_backend** backend);

// For a host that has failed halfway through a change, which no snapshot may then hold. Later calls
// fail with the message and the code, which may be one of your own. WEIR_OK counts as cancelled.
void weir_backend_fail(weir_backend* backend, weir_code code, const char* message);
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
weir_code weir_get_clock(weir_backend* backend, int32_t domain, int64_t* time);
// The time of the current record, from which a TTL in event time counts.
weir_code weir_set_event_time(weir_backend* backend, int64_t time);

// Writes all changes to the working files, and waits until compaction has nothing more to do. Only
// snapshots are durable.
weir_code weir_backend_flush(weir_backend* backend);
// Flushes, and rewrites all files without what is deleted, expired or foreign.
weir_code weir_backend_compact(weir_backend* backend);
// While it is paused, files pile up and reads slow down.
weir_code weir_backend_pause_compaction(weir_backend* backend, bool paused);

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
  uint64_t disk_files;
  uint64_t bytes_offered;
  uint64_t bytes_accepted;
  uint64_t bytes_drained;
  uint64_t bytes_compacted;
  uint64_t stall_nanos;
  uint64_t operations;    // Calls on keyed states and timers.
  uint64_t remote_bytes;  // These two are what of the files is only in a store now.
  uint64_t remote_files;
  uint64_t remote_reads;    // Requests, also those in the background.
  uint64_t remote_retries;  // After a failure, a delay or damage.
  uint64_t bytes_fetched;
  uint64_t evictions;        // Times that a file left the disk.
  uint64_t disk_wait_nanos;  // For room within the disk budget.
} weir_metrics;
weir_code weir_backend_metrics(weir_backend* backend, weir_metrics* metrics);

// Visits the keys with the most operations, hottest first, until `visit` returns false. The counts
// are estimates.
typedef bool (*weir_hot_key_fn)(void* context, weir_bytes key, uint32_t group, uint64_t operations);
weir_code weir_for_each_hot_key(weir_backend* backend, weir_hot_key_fn visit, void* context);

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
  weir_bytes host_data;  // Anything that you want back after a restore.
} weir_state_options;

enum {
  WEIR_KIND_VALUE = 0,
  WEIR_KIND_LIST = 1,
  WEIR_KIND_MAP = 2,
  WEIR_KIND_REDUCING = 3,
  WEIR_KIND_AGGREGATING = 4,
  WEIR_KIND_EVENT_TIMERS = 5,
  WEIR_KIND_PROCESSING_TIMERS = 6,
  WEIR_KIND_SPLIT_LIST = 7,
  WEIR_KIND_UNION_LIST = 8,
  WEIR_KIND_BROADCAST = 9
};

// What is stored about a state.
typedef struct weir_state_info {
  const char* owner;
  const char* name;
  int32_t kind;
  weir_schema value_schema;
  weir_schema map_key_schema;
  weir_schema namespace_schema;
  int64_t ttl;
  int32_t ttl_domain;
  bool ttl_refresh_on_read;
  weir_bytes host_data;
} weir_state_info;

// Visits every state, declared or only restored, until `visit` returns false. `visit` may use the
// backend, and what it gets is valid until it returns.
typedef bool (*weir_state_fn)(void* context, const weir_state_info* state);
weir_code weir_for_each_state(weir_backend* backend, weir_state_fn visit, void* context);

// Visits each key and namespace for which a keyed state holds anything.
weir_code weir_for_each_key(weir_backend* backend, const char* owner, const char* name,
                            weir_pair_fn visit, void* context);
// Gives a declared keyed state or timer queue other host data, or a TTL of another duration. Any
// other change is WEIR_INCOMPATIBLE, and so is a longer TTL unless the host checks expiry.
weir_code weir_amend_state(weir_backend* backend, const weir_state_options* options);
// Removes a state of any kind with all its data. Its handle fails from then on.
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
  // Unless it is 0, `skip_equal_bytes` compares only with a value in memory, and reads no file.
  uint64_t only_in_memory;
} weir_filter;

// ---- Keyed state ----

typedef struct weir_value weir_value;
weir_code weir_value_declare(weir_backend* backend, const weir_state_options* options,
                             weir_value** state);
weir_code weir_value_get(weir_value* state, weir_bytes* value, bool* found);
weir_code weir_value_put(weir_value* state, weir_bytes value);
weir_code weir_value_put_filtered(weir_value* state, weir_bytes value, const weir_filter* filter,
                                  int64_t event_time, weir_outcome* outcome);
// The last event time that this clock of a filter accepted for the value.
weir_code weir_value_filter_time(weir_value* state, uint8_t clock, int64_t* time, bool* found);
weir_code weir_value_clear(weir_value* state);
// Tells that the values of a few dozen keys, in the empty namespace, are about to be used.
weir_code weir_value_prefetch(weir_value* state, const weir_bytes* keys, size_t count);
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
// The same entries, from the last to the first.
weir_code weir_map_for_each_backwards(weir_map* state, const weir_bytes* from, const weir_bytes* to,
                                      weir_pair_fn visit, void* context);
weir_code weir_map_clear(weir_map* state);

// ---- Timers ----

// Runs with the timer's key and namespace current, and may use the backend. The two views are valid
// until it sets another key or namespace.
typedef weir_code (*weir_timer_fn)(void* context, int64_t time, weir_bytes key,
                                   weir_bytes name_space);

typedef struct weir_timer {
  int64_t time;
  uint32_t group;
  weir_bytes key;
  weir_bytes name_space;
} weir_timer;

typedef struct weir_timers weir_timers;
weir_code weir_timers_declare(weir_backend* backend, const weir_state_options* options,
                              int32_t domain, weir_timers** timers);
weir_code weir_timers_register(weir_timers* timers, int64_t time);
weir_code weir_timers_delete(weir_timers* timers, int64_t time);
weir_code weir_timers_next(weir_timers* timers, int64_t* time, bool* found);
// The whole of the timer that is next. The second call removes it, due or not, and makes its key
// and namespace the current ones.
weir_code weir_timers_peek(weir_timers* timers, weir_timer* timer, bool* found);
weir_code weir_timers_pop(weir_timers* timers, weir_timer* timer, bool* found);
// Fires what is due, in time order. If `*fired` is `limit`, more may be due. `fired` may be NULL.
weir_code weir_timers_fire(weir_timers* timers, size_t limit, weir_timer_fn on_timer, void* context,
                           size_t* fired);

// ---- Batches ----

enum {
  WEIR_GET = 0,     // A value, or an entry of a map.
  WEIR_PUT = 1,     // The same.
  WEIR_ADD = 2,     // An element to a list, or a timer.
  WEIR_REMOVE = 3,  // An entry of a map, or a timer.
  WEIR_CLEAR = 4    // A value, a list or a map.
};

// Zero it, and set what the verb needs. Like the other structs in arrays, it never grows.
typedef struct weir_request {
  void* state;  // A weir_value, weir_list, weir_map or weir_timers.
  int32_t verb;
  uint32_t group;  // For WEIR_HASH_HOST.
  weir_bytes key;
  weir_bytes name_space;
  weir_bytes map_key;
  weir_bytes value;
  int64_t timer;
  const weir_filter* filter;  // Of a put, if it has one.
  int64_t event_time;         // For that filter.
  bool sets_event_time;       // Passes it to weir_set_event_time() too.
} weir_request;

typedef struct weir_reply {
  weir_bytes value;  // These two are of a get.
  bool found;
  weir_outcome outcome;  // Of a put.
} weir_reply;

// Runs the requests in order, as the single calls would, and prefetches what they read. It stops at
// the first failure, and undoes nothing: `*done` requests have run and have their replies. If one
// is malformed, none runs. `done` may be NULL.
//
// The values in the replies are valid until the backend's next batch ends, so its requests may
// refer to them. They must refer to no other bytes of Weir's.
weir_code weir_run_batch(weir_backend* backend, const weir_request* requests, size_t count,
                         weir_reply* replies, size_t* done);

// What a read is about to ask for. Zero it, and set what the state needs.
typedef struct weir_address {
  weir_bytes key;
  weir_bytes name_space;
  weir_bytes map_key;
  bool scans_map;  // The read goes over a map from its start, and has no `map_key`.
  uint32_t group;  // For WEIR_HASH_HOST.
} weir_address;

// Tells that a few dozen entries of a weir_value, weir_list or weir_map are about to be read, so
// that their waits for main memory, the disk and the store overlap. It may wait for files itself,
// and leaves their failure for the next call to report. It changes no state, nor the current key,
// and ignores addresses of other instances.
weir_code weir_prefetch(weir_backend* backend, void* state, const weir_address* addresses,
                        size_t count);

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

// ---- Cuts, for a host with storage of its own ----

// One instance's whole state at one moment, as files and a description.
typedef struct weir_cut weir_cut;

typedef struct weir_file {
  const char* id;  // XXH3-128 of the content, in 32 hexadecimal digits. It survives a rescale.
  uint64_t size;
  const char* path;  // On this machine. From weir_cut_wait_anywhere(), it may be "".
} weir_file;

// Freezes the backend's state, and returns at once. It reaches the disk in the background.
weir_code weir_backend_cut(weir_backend* backend, weir_cut** cut);
// Waits for that and for all files that are remote, or fails with WEIR_CANCELLED if the backend is
// closed first. Store the description and those files that you lack. All that it yields, and the
// files on disk, stay unchanged until the cut is freed, even if the backend is freed before.
weir_code weir_cut_wait(weir_cut* cut, weir_bytes* description, const weir_file** files,
                        size_t* file_count);
// The same without waiting for remote files, or keeping any from leaving the disk. Files without a
// path can be fetched, verified or read by a cursor only while the backend is open.
weir_code weir_cut_wait_anywhere(weir_cut* cut, weir_bytes* description, const weir_file** files,
                                 size_t* file_count);
// Ends all waits for the cut, now and later, with WEIR_CANCELLED, unless it is on disk already.
void weir_cut_cancel(weir_cut* cut);
// Waits, reads a file, and compares it with its id. Call it before storing the file.
weir_code weir_cut_verify(weir_cut* cut, const char* file_id);
void weir_cut_free(weir_cut* cut);

// Brings a file of a cut to the disk if need be. It stays at its path until this handle is freed.
typedef struct weir_fetched weir_fetched;
weir_code weir_cut_fetch(weir_cut* cut, const char* file_id, weir_fetched** fetched);
const char* weir_fetched_path(const weir_fetched* fetched);
void weir_fetched_free(weir_fetched* fetched);

// The files of one snapshot, where you have stored them. The callbacks run on any thread, many at
// once, and must not use the backend. Weir checks all that they return.
typedef struct weir_remote_files {
  size_t struct_size;
  // Fills `out`. A missing file is WEIR_NOT_FOUND, and one that ends too early WEIR_CORRUPTION.
  // After WEIR_IO_ERROR, Weir tries again until the backend's deadline.
  weir_code (*read)(void* context, const char* file_id, uint64_t offset, void* out, size_t size,
                    const weir_cancel* cancel);
  // Weir keeps the context until it calls this, which it does once for each call that was given
  // the struct: even if that call fails, unless a `struct_size` is refused, and at the latest when
  // the backend is freed. May be NULL.
  void (*release)(void* context);
  void* context;
} weir_remote_files;

// Tells the backend where it will find all files of the cut, whether new or reused. With remote
// files or a disk budget, call it before the snapshot can complete.
typedef struct weir_stored_cut weir_stored_cut;
weir_code weir_cut_store_at(weir_cut* cut, const weir_remote_files* place,
                            weir_stored_cut** stored);
// The snapshot is complete, and its files stay until a later cut's is. The backend then needs no
// earlier snapshot, and its files may leave the disk. Do not confirm one that users may delete.
weir_code weir_stored_cut_confirm(weir_stored_cut* stored);
// The snapshot will never be complete.
weir_code weir_stored_cut_withdraw(weir_stored_cut* stored);
void weir_stored_cut_free(weir_stored_cut* stored);  // Changes nothing.

// Must make each file appear at its path, as a copy or a hard link. It is called at most once, on
// the restoring thread, with only the files that the new instance needs. Weir checks their ids.
typedef weir_code (*weir_fetch_fn)(void* context, const weir_file* files, size_t count);

// The cuts that all instances of an operator took for one snapshot.
typedef struct weir_restore_source {
  size_t struct_size;
  const weir_bytes* descriptions;  // In any order.
  size_t description_count;
  // Some cuts may be missing. Groups that none covers start empty, and operator state is refused.
  bool partial;
  weir_fetch_fn fetch;
  void* fetch_context;
  // With these the instance serves at once, and `fetch` is needed only for `download_first`. They
  // must stay until they are released, except for those that a later complete snapshot of the
  // instance lacks, or has elsewhere.
  const weir_remote_files* remote;
} weir_restore_source;

// Like weir_backend_open(), but starts from cuts of any parallelism.
weir_code weir_backend_restore_cuts(const weir_backend_options* options,
                                    const weir_restore_source* source, weir_backend** backend);

// A value, a list element, a map entry or a timer.
typedef struct weir_entry {
  const weir_state_info* state;
  uint32_t group;
  weir_bytes key;
  weir_bytes name_space;
  weir_bytes map_key;
  weir_bytes value;
  int64_t time;  // When a timer is due. Under a TTL, when the entry was last refreshed.
} weir_entry;

// Streams the live keyed entries of a cut, by group and then by state, while the backend goes on.
typedef struct weir_cursor weir_cursor;
// Waits for the cut, which the cursor may outlive. With no owner and no name, it has all states.
weir_code weir_cursor_open(weir_cut* cut, const char* owner, const char* name,
                           weir_cursor** cursor);
// The entries of one keyed state or timer queue as they are now, without a cut. It changes nothing
// in what the next snapshot uploads, unless it is of timers. The cursor may outlive the backend,
// but then fails at a file that is remote.
weir_code weir_backend_entries(weir_backend* backend, const char* owner, const char* name,
                               weir_cursor** cursor);
// Yields NULL at the end. The entry, with all that it points to, is valid until the next call on
// the cursor. After a failure, every later call fails too.
weir_code weir_cursor_next(weir_cursor* cursor, const weir_entry** entry);
void weir_cursor_free(weir_cursor* cursor);

// ---- Snapshots in a repository ----

#define WEIR_RETAIN_ALL UINT32_MAX

typedef void (*weir_failure_fn)(void* context, weir_code code, const char* message);

// With no key at all, requests are unsigned.
typedef struct weir_credentials {
  const char* access_key_id;
  const char* secret_access_key;
  const char* session_token;  // May be NULL.
  int64_t expires_millis;     // Since 1970, or 0 if they do not.
} weir_credentials;

// Fills `out`, whose strings must outlive the call, until the next. Weir calls it before the first
// request, before the credentials expire or every 15 minutes, and when the server refuses them.
// That may be on any thread, and it must not use a backend. After WEIR_IO_ERROR, Weir tries again.
typedef weir_code (*weir_credentials_fn)(void* context, const weir_cancel* cancel,
                                         weir_credentials* out);

// Whether this build finds credentials in profiles, by web identity, and from a container or an
// instance. If not, they come only from the environment or from a callback.
bool weir_has_credential_chain(void);

enum {
  WEIR_SSE_FROM_ENVIRONMENT = 0,
  WEIR_SSE_BUCKET_DEFAULT = 1,
  WEIR_SSE_S3 = 2,
  WEIR_SSE_KMS = 3,
  WEIR_SSE_DOUBLE_KMS = 4
};

// What is not set here comes from the environment.
typedef struct weir_s3_options {
  size_t struct_size;
  const char* endpoint;  // Like "http://127.0.0.1:9000".
  const char* region;
  int32_t encryption;      // On the server, of each object that Weir writes.
  bool bucket_key;         // For WEIR_SSE_KMS.
  const char* kms_key_id;  // An id, alias or ARN. By default, the key that AWS manages.
  // In place of the standard chain. Weir keeps these two pointers until the repository or snapshot
  // is freed, and every pending snapshot and backend that has used it.
  weir_credentials_fn credentials;
  void* credentials_context;
} weir_s3_options;

// Where a function takes these, NULL means the defaults.
typedef struct weir_repository_options {
  size_t struct_size;
  uint32_t retain;           // How many of this job's snapshots to keep; 3 by default.
  uint32_t transfers;        // How many files move at a time; 4 by default.
  uint32_t grace_seconds;    // After which an idle unpublished snapshot goes; 3600 by default.
  uint32_t deadline_millis;  // How long an S3 request may make no progress; 60000 by default.
  // Gets each failure of the collector that runs within publishing and aborting, on their thread.
  // Weir keeps these two pointers until the repository and its pending snapshots are freed.
  weir_failure_fn on_collector_failure;
  void* failure_context;
  // For a root whose snapshots may be deleted while the job runs. Backends never rely on them.
  bool for_savepoints;
  const weir_s3_options* s3;
} weir_repository_options;

// A complete snapshot. `uri` is a root, which means its newest one, or from weir_snapshot_uri().
typedef struct weir_snapshot weir_snapshot;
weir_code weir_snapshot_load(const char* uri, const weir_repository_options* options,
                             weir_snapshot** snapshot);
uint64_t weir_snapshot_id(const weir_snapshot* snapshot);
const char* weir_snapshot_uri(const weir_snapshot* snapshot);  // Valid until it is freed.
void weir_snapshot_free(weir_snapshot* snapshot);

// Like weir_backend_open(), but starts from a snapshot of any parallelism. Unless its files are few
// or can be linked, the backend serves at once, and they come to the disk in the background.
weir_code weir_backend_restore(const weir_backend_options* options, const weir_snapshot* snapshot,
                               weir_backend** backend);

typedef struct weir_snapshot_info {
  uint64_t id;
  const char* uri;           // For weir_snapshot_load().
  int64_t published_millis;  // Since 1970.
  const char* const* operator_ids;
  size_t operator_count;
  uint64_t bytes;           // Its manifest and all its files.
  uint64_t uploaded_bytes;  // Its manifest and the files that were new.
} weir_snapshot_info;

// Returns false to stop.
typedef bool (*weir_snapshot_fn)(void* context, const weir_snapshot_info* snapshot);

// One job's access to a root: a path or s3://bucket/prefix. Its calls wait for the store.
typedef struct weir_repository weir_repository;
weir_code weir_repository_open(const char* uri, const weir_repository_options* options,
                               weir_repository** repository);
// Continues the job that took the snapshot: its files are reused, and its snapshots expire. The
// former owner gets WEIR_FENCED from then on, so processes that only join must not claim.
weir_code weir_repository_claim(weir_repository* repository, const weir_snapshot* snapshot);
// Lets later snapshots go without an operator that the job's earlier ones hold.
weir_code weir_repository_drop_operator(weir_repository* repository, const char* operator_id);
// Visits the complete snapshots of all jobs in the root, oldest first.
weir_code weir_repository_list(weir_repository* repository, weir_snapshot_fn visit, void* context);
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
// The same for a cut that you have taken, and may free at once.
weir_code weir_pending_add(weir_pending* pending, const weir_cut* cut);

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
