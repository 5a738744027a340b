#pragma once

// The snapshot of a Kafka Streams store, in Kafka's terms. docs/formats.md has the bytes.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/part.h"
#include "lsm/table_set.h"
#include "tools/inspect/dump_entry.h"
#include "weir/function_ref.h"

namespace weir::kafka {

enum class ValueFormat : std::uint8_t { kPlain, kTimestamped, kHeaders };
std::string_view NameOf(ValueFormat format);

struct Offset {
  std::string topic;
  std::int64_t partition = 0;
  std::int64_t offset = 0;
};

struct Header {
  std::string_view key;
  std::optional<std::string_view> value;
};

// A stored value, taken apart.
struct Record {
  std::string_view value;
  std::int64_t timestamp = 0;
  std::vector<Header> headers;
};

struct Entry {
  std::string_view key;
  std::int64_t start = 0;  // Of a window or session.
  std::int64_t end = 0;
  std::string_view stored_value;
};

// The key that is these bytes, or all that start with them.
struct KeySpan {
  std::string bytes;
  bool is_prefix = true;
};

bool IsStore(std::span<const std::vector<Part>> operators);

struct Store {
  // The part must outlive the result. REQUIRES: it is the one part of a store.
  static Result<Store> Read(const Part& part);

  const std::string& name() const { return part->operator_id; }
  bool has_windows() const { return kind != EntryKind::kKeyValue; }
  bool has_headers() const { return format == ValueFormat::kHeaders; }
  bool has_timestamps() const {
    return format != ValueFormat::kPlain && kind != EntryKind::kSession;
  }

  // Visits what a fetch from the store would give, in the order of the files. It reads nothing else
  // for one key, or for a prefix in a key-value store.
  Status ForEachEntry(const TableSet& tables, const KeySpan& keys,
                      FunctionRef<Status(const Entry&)> visit) const;

  // Nullopt if the bytes lack what the format promises.
  std::optional<Record> Unpack(std::string_view stored_value) const;

  const Part* part = nullptr;
  const StateDescriptor* entries = nullptr;
  EntryKind kind = EntryKind::kKeyValue;
  ValueFormat format = ValueFormat::kPlain;

  // Times and durations are in milliseconds.
  std::int64_t retention = 0;
  std::int64_t window_size = 0;
  bool retains_duplicates = false;
  std::int64_t stream_time = -1;  // Until the first write.
  std::int64_t first_live_time = 0;

  std::vector<Offset> changelog;  // A global store has several partitions.
  std::string topic_id;
  std::vector<Offset> position;
  std::int64_t current_at = 0;
};

// The host data of any state, without the time of day that a store's has.
std::string WithoutItsAge(std::string host_data);

}  // namespace weir::kafka
