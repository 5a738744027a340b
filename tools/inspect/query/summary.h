#pragma once

// What `weir inspect` shows, in one form for snapshots and savepoints.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/pruning/field_filter.h"
#include "tools/inspect/query/source.h"

namespace weir::query {

struct PendingTimers {
  std::uint64_t count = 0;
  std::int64_t earliest = INT64_MAX;
  std::int64_t latest = INT64_MIN;
};

// Bytes are those before compression, unless they are said to be of files.
struct StateSummary {
  std::string name;
  EntryKind kind = EntryKind::kValue;
  // Those that the state has, of "key", "namespace", "user_key" and "value". A savepoint has no
  // versions, which are then zero.
  std::vector<std::pair<std::string_view, Schema>> schemas;
  std::optional<Ttl> ttl;
  std::optional<TimeDomain> timer_domain;  // Unknown in a savepoint.
  std::vector<std::string> indexed_fields;
  // In a snapshot these include what compaction has yet to remove. Where a file also has groups
  // that nobody uses, they are estimates.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  PendingTimers timers;                    // Exact.
  std::optional<std::uint64_t> live_keys;  // See CountKeys().
};

struct InstanceSummary {
  std::uint32_t index = 0;
  KeyGroupRange groups;
  std::uint64_t bytes = 0;
  ClockTimes clocks;
};

struct HotKeySummary {
  std::string key;  // JSON.
  KeyGroup group = 0;
  std::uint32_t instance = 0;
  std::uint64_t weight = 0;
  std::uint64_t instance_total = 0;
};

struct LargeKey {
  std::string key;  // JSON.
  KeyGroup group = 0;
  std::uint64_t items = 0;  // Values, list elements, map entries and timers.
  std::uint64_t bytes = 0;
  std::map<std::string, std::uint64_t> bytes_by_state;
};

struct OperatorSummary {
  std::string name;
  std::uint32_t parallelism = 0;
  std::uint32_t key_groups = 0;
  KeyHash key_hash = KeyHash::kFlink;
  std::vector<std::string> key_columns;
  std::vector<InstanceSummary> instances;
  std::vector<StateSummary> states;  // By name. One comes twice if its descriptors differ.
  std::vector<std::uint64_t> bytes_by_group;
  std::vector<HotKeySummary> hottest_by_operations;
  std::vector<HotKeySummary> hottest_by_bytes;
  std::uint64_t unnamed_bytes = 0;  // See flink::OperatorSummary.
  std::string title;                // What Flink calls it, if that is stored.
  // See CountKeys(). There is no count if Flink does not say where some keys end.
  std::optional<std::uint64_t> live_keys;
  std::vector<LargeKey> largest_keys;
};

struct Summary {
  std::vector<OperatorSummary> operators;
  std::uint64_t value_files = 0;  // They count among the source's files too.
  std::uint64_t value_file_bytes = 0;
  Status incomplete;  // Why something is left out, such as a file of timers that is damaged.
};

// Of a snapshot's files it reads only those with timers. It reads all of a savepoint.
Result<Summary> Summarize(Source& source);

struct FilterSummary {
  std::string state;
  std::string field;
  Result<pruning::FieldFilter> filter;
  std::string min;  // The bounds as JSON, or empty.
  std::string max;
};

struct ValueFileSummary {
  std::string path;
  std::uint64_t size = 0;
  std::uint64_t used = 0;  // The bytes that this table points to.
};

struct FileSummary {
  std::string operator_name;
  std::string path;
  std::uint64_t size = 0;
  std::uint64_t rows = 0;
  std::vector<FilterSummary> filters;
  std::vector<ValueFileSummary> value_files;
};

// Visits each table file once, and reads none.
Status ForEachFile(Source& source, FunctionRef<Status(const FileSummary&)> visit);

}  // namespace weir::query
