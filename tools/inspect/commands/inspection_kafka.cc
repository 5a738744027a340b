// What `weir inspect` shows of a Kafka Streams store, in place of its operator.

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "serializers/json_integer.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/inspect/commands/inspection.h"

namespace weir::tool {
namespace {

using std::chrono::milliseconds;
using std::chrono::system_clock;

struct Sizes {
  explicit Sizes(const Inspection& inspection) {
    for (const query::StateSummary& state : inspection.summary.operators.front().states) {
      const bool is_index = state.name != inspection.store->entries->name;
      (is_index ? index_bytes : bytes) += state.bytes;
      if (!is_index) rows += state.rows;
    }
  }

  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t index_bytes = 0;
};

// Clocks differ between machines.
milliseconds AgeOf(const Inspection& inspection) {
  const auto age = system_clock::now() - inspection.source.stored()->info.published;
  return std::max(std::chrono::floor<milliseconds>(age), milliseconds(0));
}

// Its two largest units: "3d 4h".
std::string FormatAge(milliseconds age) {
  const std::int64_t seconds = age.count() / 1000;
  if (seconds < 3600) return fmt::format("{}m {}s", seconds / 60, seconds % 60);
  const std::int64_t hours = seconds / 3600;
  if (hours < 24) return fmt::format("{}h {}m", hours, seconds / 60 % 60);
  return fmt::format("{}d {}h", hours / 24, hours % 24);
}

std::string FormatTime(std::int64_t time) {
  constexpr auto kLatest = std::chrono::floor<milliseconds>(system_clock::duration::max());
  if (time < 0 || time > kLatest.count()) return std::to_string(time);
  return fmt::format("{} ({})", time, FormatUtc(system_clock::time_point(milliseconds(time))));
}

void AddOffsets(std::string title, const std::vector<kafka::Offset>& offsets, TextTable& table) {
  if (offsets.empty()) table.Add({title, "none"});
  for (const auto& [topic, partition, offset] : offsets) {
    table.Add({std::exchange(title, ""),
               fmt::format("{}, partition {}, offset {}", topic, partition, offset)});
  }
}

void WriteOffsets(const std::vector<kafka::Offset>& offsets, JsonWriter& json) {
  json.BeginArray();
  for (const auto& [topic, partition, offset] : offsets) {
    json.BeginObject().Key("topic").String(topic).Key("partition").Number(partition);
    json.Key("offset").Raw(JsonInteger(offset)).EndObject();
  }
  json.EndArray();
}

std::string LargestRecordKeysTable(const query::OperatorSummary& op) {
  if (op.largest_keys.empty()) return "";
  TextTable table("rrl");
  table.Add({"Size", "Entries", "Largest keys"});
  for (const query::LargeKey& large : op.largest_keys) {
    table.Add({FormatBytes(large.bytes), FormatCount(large.items), large.key});
  }
  return '\n' + table.ToString("  ");
}

}  // namespace

std::string DescribeKafkaStore(const Inspection& inspection) {
  const kafka::Store& store = *inspection.store;
  const query::OperatorSummary& op = inspection.summary.operators.front();
  const Sizes sizes(inspection);
  TextTable table("ll");
  table.Add({"Kind", std::string(NameOf(store.kind))});
  table.Add({"Format", std::string(NameOf(store.format))});
  if (store.kind == EntryKind::kWindow) {
    table.Add({"Window size", FormatCount(store.window_size) + " ms"});
    table.Add({"Duplicates", store.retains_duplicates ? "retained" : "replaced"});
  }
  if (store.has_windows()) {
    table.Add({"Retention", FormatCount(store.retention) + " ms"});
    table.Add({"Stream time", store.stream_time < 0 ? "none" : FormatTime(store.stream_time)});
  }
  AddOffsets("Changelog", store.changelog, table);
  if (!store.topic_id.empty()) table.Add({"Topic id", store.topic_id});
  AddOffsets("Position", store.position, table);
  table.Add({"Current at", FormatTime(store.current_at)});
  table.Add({"Age", FormatAge(AgeOf(inspection))});
  table.Add({"Stored rows", FormatCount(sizes.rows) + ", with " + FormatBytes(sizes.bytes)});
  if (store.has_windows()) table.Add({"Indexes", FormatBytes(sizes.index_bytes)});
  if (op.live_keys) table.Add({"Live keys", FormatCount(*op.live_keys)});
  return fmt::format(
      "\nKafka Streams store {}\n{}{}\nSizes within a store are before compression. Stored rows "
      "include overwritten, deleted and expired ones.\n",
      Quote(store.name()), table.ToString("  "), LargestRecordKeysTable(op));
}

void WriteKafkaStore(const Inspection& inspection, JsonWriter& json) {
  const kafka::Store& store = *inspection.store;
  const query::OperatorSummary& op = inspection.summary.operators.front();
  const Sizes sizes(inspection);
  json.BeginObject().Key("name").String(store.name()).Key("kind").String(NameOf(store.kind));
  json.Key("format").String(NameOf(store.format));
  if (store.kind == EntryKind::kWindow) {
    json.Key("window_ms").Raw(JsonInteger(store.window_size));
    json.Key("duplicates").Bool(store.retains_duplicates);
  }
  if (store.has_windows()) json.Key("retention_ms").Raw(JsonInteger(store.retention));
  if (store.stream_time >= 0) json.Key("stream_time").Raw(JsonInteger(store.stream_time));
  WriteOffsets(store.changelog, json.Key("changelog"));
  if (!store.topic_id.empty()) json.Key("topic_id").String(store.topic_id);
  WriteOffsets(store.position, json.Key("position"));
  json.Key("current_at").Raw(JsonInteger(store.current_at));
  json.Key("age_ms").Number(AgeOf(inspection).count());
  json.Key("rows").Number(sizes.rows).Key("bytes").Number(sizes.bytes);
  json.Key("index_bytes").Number(sizes.index_bytes);
  if (op.live_keys) {
    json.Key("live_keys").Number(*op.live_keys).Key("largest_keys").BeginArray();
    for (const query::LargeKey& large : op.largest_keys) {
      json.BeginObject().Key("key").Raw(large.key).Key("entries").Number(large.items);
      json.Key("bytes").Number(large.bytes).EndObject();
    }
    json.EndArray();
  }
  json.EndObject();
}

}  // namespace weir::tool
