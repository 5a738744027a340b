#include "state/descriptors.h"

#include <fmt/ranges.h>

#include <array>

#include "base/error.h"
#include "serializers/evolution.h"
#include "serializers/type.h"
#include "state/indexed_field.h"

namespace weir {
namespace {

bool IsMapKind(StateKind kind) {
  return kind == StateKind::kMap || kind == StateKind::kBroadcastMap;
}

Status Validate(const StateDescriptor& state, const Schema& key_schema) {
  if (state.name.empty()) return {StatusCode::kInvalidArgument, "a state needs a name"};
  if (state.owner.size() + state.name.size() > kMaxNameBytes) {
    return Error(StatusCode::kLimitExceeded, "owner and name may have {} bytes", kMaxNameBytes);
  }
  if (state.host_data.size() > kMaxValueBytes) {
    return Error(StatusCode::kLimitExceeded, "host data may have {} bytes", kMaxValueBytes);
  }
  WEIR_RETURN_IF_ERROR(ValidateSchema(state.value_schema).WithContext("value schema"));
  WEIR_RETURN_IF_ERROR(ValidateSchema(state.map_key_schema).WithContext("map key schema"));
  WEIR_RETURN_IF_ERROR(ValidateSchema(state.namespace_schema).WithContext("namespace schema"));
  if ((state.ttl || !state.indexed_fields.empty()) &&
      (IsTimerKind(state.kind) || IsOperatorKind(state.kind))) {
    return {StatusCode::kInvalidArgument, "only keyed state can have a TTL or indexed fields"};
  }
  if (state.ttl && (state.ttl->duration <= 0 || state.ttl->domain > TimeDomain::kProcessingTime)) {
    return Error(StatusCode::kInvalidArgument,
                 "a TTL needs a known domain and a positive duration, not {}", state.ttl->duration);
  }
  for (const std::string& field : state.indexed_fields) {
    WEIR_RETURN_IF_ERROR(IndexedField::Resolve(field, key_schema, state.value_schema).status());
  }
  return {};
}

}  // namespace

std::string FullName(std::string_view owner, std::string_view name) {
  return owner.empty() ? std::string(name) : fmt::format("{}/{}", owner, name);
}

std::string_view DescribeKind(StateKind kind) {
  static constexpr std::array<std::string_view, 10> kNames = {"value state",
                                                              "list state",
                                                              "map state",
                                                              "reducing state",
                                                              "aggregating state",
                                                              "event-time timers",
                                                              "processing-time timers",
                                                              "split list",
                                                              "union list",
                                                              "broadcast map"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string DescribeState(const StateDescriptor& state) {
  std::string text(DescribeKind(state.kind));
  if (IsMapKind(state.kind)) {
    text += fmt::format(" from {} to {}", DescribeSchema(state.map_key_schema),
                        DescribeSchema(state.value_schema));
  } else if (!IsTimerKind(state.kind)) {
    text += " of " + DescribeSchema(state.value_schema);
  }
  if (state.namespace_schema != Schema()) {
    text += " in namespaces of " + DescribeSchema(state.namespace_schema);
  }
  if (state.ttl) {
    text += fmt::format(", with a TTL of {} in {} time{}", state.ttl->duration,
                        state.ttl->domain == TimeDomain::kEventTime ? "event" : "processing",
                        state.ttl->refresh_on_read ? " that reads refresh" : "");
  }
  if (!state.indexed_fields.empty()) {
    text += ", indexed by " + Printable(fmt::format("{}", fmt::join(state.indexed_fields, ", ")));
  }
  if (!state.host_data.empty()) text += ", with host data " + Quote(state.host_data);
  return text;
}

Status ValidateDescriptor(const StateDescriptor& state, const Schema& key_schema) {
  const Status status = Validate(state, key_schema);
  return status.ok() ? status : status.WithContext("state " + Quote(FullName(state)));
}

Result<Migration> PlanMigration(const StateDescriptor& stored, const StateDescriptor& declared,
                                const Migration& migrate) {
  if (stored.owner != declared.owner || stored.name != declared.name) {
    return Error(StatusCode::kIncompatible, "the names of the states {} and {} have the same hash",
                 Quote(FullName(stored)), Quote(FullName(declared)));
  }
  // Namespaces and map keys decide where a row is stored, so they cannot change.
  if (stored.kind != declared.kind ||
      stored.namespace_schema.type != declared.namespace_schema.type ||
      stored.map_key_schema.type != declared.map_key_schema.type) {
    return Error(StatusCode::kIncompatible, "state {} is stored as {}, but declared as {}",
                 Quote(FullName(stored)), DescribeState(stored), DescribeState(declared));
  }
  if (stored.value_schema == declared.value_schema) return Migration();
  if (migrate) return migrate;

  const Result<Conversion> conversion =
      PlanConversion(stored.value_schema, declared.value_schema, declared.field_changes);
  if (!conversion.ok()) return conversion.status().WithContext("state " + Quote(FullName(stored)));
  if (conversion->is_identity()) return Migration();
  return Migration([plan = *conversion](const StateDescriptor&, std::string_view value,
                                        std::string& out) { return plan.Convert(value, out); });
}

}  // namespace weir
