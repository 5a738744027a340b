#include "serializers/json_integer.h"
#include "tools/common/console.h"
#include "tools/common/json_writer.h"
#include "tools/inspect/commands/inspection.h"
#include "tools/inspect/commands/shared.h"

namespace weir::tool {
namespace {

void Write(const ListedSnapshot& snapshot, JsonWriter& json) {
  const SnapshotInfo& info = snapshot.info;
  json.BeginObject().Key("id").Number(info.id).Key("uri").String(info.uri);
  if (snapshot.damage.ok()) {
    json.Key("published").String(FormatUtc(info.published)).Key("bytes").Number(info.bytes);
    json.Key("new_bytes").Number(info.uploaded_bytes);
    json.Key("shared_bytes").Number(info.bytes - info.uploaded_bytes);
  } else {
    json.Key("error").String(snapshot.damage.message());
  }
  json.EndObject();
}

void Write(const query::StateSummary& state, JsonWriter& json) {
  json.BeginObject().Key("name").String(state.name).Key("kind").String(NameOf(state.kind));
  json.Key("rows").Number(state.rows).Key("bytes").Number(state.bytes);
  if (state.live_keys) json.Key("live_keys").Number(*state.live_keys);
  json.Key("schemas").BeginObject();
  for (const auto& [role, schema] : state.schemas) {
    json.Key(role).BeginObject().Key("type").String(schema.type);
    if (schema.version > 0) json.Key("version").Number(schema.version);
    json.EndObject();
  }
  WriteStrings(state.indexed_fields, json.EndObject().Key("indexed_fields"));
  if (state.ttl) {
    json.Key("ttl").BeginObject().Key("duration").Raw(JsonInteger(state.ttl->duration));
    json.Key("clock").String(NameOf(state.ttl->domain));
    json.Key("refresh_on_read").Bool(state.ttl->refresh_on_read).EndObject();
  }
  if (state.kind == EntryKind::kTimer) {
    json.Key("timers").BeginObject().Key("pending").Number(state.timers.count);
    if (state.timer_domain) json.Key("clock").String(NameOf(*state.timer_domain));
    if (state.timers.count > 0) {
      json.Key("earliest").Raw(JsonInteger(state.timers.earliest));
      json.Key("latest").Raw(JsonInteger(state.timers.latest));
    }
    json.EndObject();
  }
  json.EndObject();
}

void Write(const query::InstanceSummary& instance, JsonWriter& json) {
  json.BeginObject().Key("subtask").Number(instance.index);
  WriteGroups(instance.groups, json);
  json.Key("bytes").Number(instance.bytes);
  for (const auto& [name, domain] : {std::pair("watermark", TimeDomain::kEventTime),
                                     {"processing_time", TimeDomain::kProcessingTime}}) {
    if (instance.clocks[domain] != ClockTimes::kUnset) {
      json.Key(name).Raw(JsonInteger(instance.clocks[domain]));
    }
  }
  json.EndObject();
}

void Write(const query::HotKeySummary& hot, JsonWriter& json) {
  json.BeginObject().Key("key").Raw(hot.key).Key("key_group").Number(hot.group);
  json.Key("subtask").Number(hot.instance).Key("weight").Number(hot.weight);
  json.Key("subtask_total").Number(hot.instance_total).EndObject();
}

void Write(const query::LargeKey& large, JsonWriter& json) {
  json.BeginObject().Key("key").Raw(large.key).Key("key_group").Number(large.group);
  json.Key("items").Number(large.items).Key("bytes").Number(large.bytes);
  json.Key("bytes_by_state").BeginObject();
  for (const auto& [state, bytes] : large.bytes_by_state) json.Key(state).Number(bytes);
  json.EndObject().EndObject();
}

void Write(const query::FilterSummary& field, JsonWriter& json) {
  json.BeginObject().Key("state").String(field.state).Key("field").String(field.field);
  if (!field.filter.ok()) {
    json.Key("error").String(field.filter.status().message());
  } else {
    json.Key("has_values").Bool(field.filter->has_values);
    if (!field.min.empty()) json.Key("min").Raw(field.min);
    if (!field.max.empty()) json.Key("max").Raw(field.max);
    if (const auto& text = field.filter->expression) json.Key("expression").String(*text);
  }
  json.EndObject();
}

void Write(const query::ValueFileSummary& file, JsonWriter& json) {
  json.BeginObject().Key("file").String(file.path).Key("bytes").Number(file.size);
  json.Key("used_bytes").Number(file.used).EndObject();
}

void WriteAll(std::string_view name, const auto& items, JsonWriter& json) {
  json.Key(name).BeginArray();
  for (const auto& item : items) Write(item, json);
  json.EndArray();
}

void WriteOperator(const query::OperatorSummary& op, bool keys, JsonWriter& json) {
  json.BeginObject().Key("operator").String(op.name);
  if (!op.title.empty()) json.Key("operator_name").String(op.title);
  json.Key("parallelism").Number(op.parallelism);
  json.Key("max_parallelism").Number(op.key_groups).Key("key_hash").String(NameOf(op.key_hash));
  WriteStrings(op.key_columns, json.Key("key_columns"));
  WriteAll("states", op.states, json);
  WriteAll("instances", op.instances, json);
  json.Key("bytes_by_key_group").BeginArray();
  for (const std::uint64_t bytes : op.bytes_by_group) json.Number(bytes);
  json.EndArray();
  WriteAll("hot_keys_by_operations", op.hottest_by_operations, json);
  WriteAll("hot_keys_by_bytes", op.hottest_by_bytes, json);
  if (op.live_keys) json.Key("live_keys").Number(*op.live_keys);
  if (keys) WriteAll("largest_keys", op.largest_keys, json);
  json.Key("unnamed_bytes").Number(op.unnamed_bytes).EndObject();
}

}  // namespace

Status PrintAsJson(const Inspection& inspection) {
  query::Source& source = inspection.source;
  JsonWriter json;
  json.BeginObject().Key("uri").String(source.uri());
  const char* format = source.savepoint() != nullptr ? "flink-savepoint" : "weir";
  if (inspection.store) format = "kafka-streams";
  json.Key("format").String(source.flink_files() != nullptr ? "flink-checkpoint" : format);
  json.Key("files_total").Number(source.stats().files_total);
  json.Key("bytes_total").Number(source.stats().bytes_total);
  json.Key("value_files_total").Number(inspection.summary.value_files);
  json.Key("value_bytes_total").Number(inspection.summary.value_file_bytes);
  WriteAll("snapshots", inspection.snapshots, json);
  if (inspection.store) {
    WriteKafkaStore(inspection, json.Key("store"));
  } else {
    json.Key("operators").BeginArray();
    for (const query::OperatorSummary& op : inspection.summary.operators) {
      WriteOperator(op, inspection.keys, json);
    }
    json.EndArray();
  }
  if (inspection.filters) {
    json.Key("files").BeginArray();
    WEIR_RETURN_IF_ERROR(query::ForEachFile(source, [&](const query::FileSummary& file) {
      json.BeginObject().Key("operator").String(file.operator_name).Key("file").String(file.path);
      json.Key("bytes").Number(file.size).Key("rows").Number(file.rows);
      WriteAll("filters", file.filters, json);
      WriteAll("value_files", file.value_files, json);
      json.EndObject();
      return Status();
    }));
    json.EndArray();
  }
  return Print(json.EndObject().TakeLine());
}

}  // namespace weir::tool
