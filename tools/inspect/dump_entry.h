#pragma once

// One line of `weir dump`, from a Weir snapshot, a Flink savepoint or a Kafka Streams store.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

// The keyed kinds come first, and among them those of Kafka's stores.
enum class EntryKind : std::uint8_t {
  kKeyValue,
  kWindow,
  kSession,
  kValue,
  kList,
  kMap,
  kReducing,
  kAggregating,
  kTimer,
  kSplit,
  kUnion,
  kBroadcast,
};

inline bool IsKafkas(EntryKind kind) { return kind <= EntryKind::kSession; }
inline bool IsKeyed(EntryKind kind) { return kind <= EntryKind::kTimer; }

// "value", "list" and so on.
std::string_view NameOf(EntryKind kind);
std::optional<EntryKind> EntryKindNamed(std::string_view name);

// The kind decides which members count; the others may hold anything.
struct DumpEntry {
  std::string operator_name;  // Any bytes, like `state`.
  std::uint32_t subtask = 0;
  std::string state;
  EntryKind kind = EntryKind::kValue;

  std::uint32_t key_group = 0;      // Keyed kinds.
  std::string key;                  // Keyed kinds. JSON text, like the next three.
  std::string name_space = "null";  // Keyed kinds.
  std::string user_key;             // Maps and broadcast maps.
  std::string value;                // All but timers. A keyed list is one array.
  std::int64_t timestamp = 0;       // Timers.
  std::uint64_t index = 0;          // Split and union lists: the position within the subtask.
  // What time filters last accepted for a value or map entry: a JSON object of times by clock, or
  // nothing at all.
  std::string filter_times;
  // What Flink calls an operator that has only an id for a name. It identifies nothing.
  std::string operator_title;
  // An entry of Kafka's has its store for an operator, and its window for a namespace. These two
  // are JSON text, or empty if the store does not keep them.
  std::string record_timestamp;
  std::string headers;
};

// Appends a JSON object, with the members that count, and a newline.
void AppendDumpLine(const DumpEntry& entry, std::string& out);

// The value of an entry of Kafka's, and its timestamp and headers, as members of an open object.
void AppendRecord(const DumpEntry& entry, std::string& out);

// For a list too large to hold: the line up to where its value begins. The caller goes on with the
// value and kDumpLineEnd. REQUIRES: the entry is no timer, and none of Kafka's.
void AppendDumpLineBeforeValue(const DumpEntry& entry, std::string& out);
inline constexpr std::string_view kDumpLineEnd = "}\n";

}  // namespace weir
