#include "binding/c/descriptors.h"

namespace weir::c_api {
namespace {

static_assert(static_cast<int>(StateKind::kValue) == WEIR_KIND_VALUE &&
              static_cast<int>(StateKind::kList) == WEIR_KIND_LIST &&
              static_cast<int>(StateKind::kMap) == WEIR_KIND_MAP &&
              static_cast<int>(StateKind::kReducing) == WEIR_KIND_REDUCING &&
              static_cast<int>(StateKind::kAggregating) == WEIR_KIND_AGGREGATING &&
              static_cast<int>(StateKind::kEventTimers) == WEIR_KIND_EVENT_TIMERS &&
              static_cast<int>(StateKind::kProcessingTimers) == WEIR_KIND_PROCESSING_TIMERS &&
              static_cast<int>(StateKind::kSplitList) == WEIR_KIND_SPLIT_LIST &&
              static_cast<int>(StateKind::kUnionList) == WEIR_KIND_UNION_LIST &&
              static_cast<int>(StateKind::kBroadcastMap) == WEIR_KIND_BROADCAST);
static_assert(static_cast<int>(TimeDomain::kEventTime) == WEIR_EVENT_TIME &&
              static_cast<int>(TimeDomain::kProcessingTime) == WEIR_PROCESSING_TIME);

weir_schema ViewOf(const Schema& schema) { return {schema.type.c_str(), schema.version}; }

Result<FieldChanges> ReadFieldChanges(const weir_field_change* changes, std::size_t count) {
  FieldChanges read;
  for (std::size_t i = 0; i < count; ++i) {
    if (changes == nullptr || changes[i].field == nullptr) {
      return Error(StatusCode::kInvalidArgument, "field change {} of {} is NULL", i + 1, count);
    }
    if (changes[i].new_name == nullptr) {
      read.dropped.emplace_back(changes[i].field);
    } else {
      read.renamed.push_back({changes[i].field, changes[i].new_name});
    }
  }
  return read;
}

}  // namespace

Schema ReadSchema(weir_schema schema) {
  Schema result;
  if (schema.type != nullptr) result.type = schema.type;
  if (schema.version != 0) result.version = schema.version;
  return result;
}

Result<TimeDomain> ReadDomain(std::int32_t domain) {
  if (domain == WEIR_EVENT_TIME || domain == WEIR_PROCESSING_TIME) {
    return static_cast<TimeDomain>(domain);
  }
  return Error(StatusCode::kInvalidArgument, "{} is not a time domain", domain);
}

Result<StateDescriptor> ReadDescriptor(const weir_state_options& options, StateKind kind) {
  StateDescriptor descriptor{.owner = OrEmpty(options.owner),
                             .name = OrEmpty(options.name),
                             .kind = kind,
                             .namespace_schema = ReadSchema(options.namespace_schema)};
  WEIR_ASSIGN_OR_RETURN(descriptor.host_data, CheckedView(options.host_data));
  if (kind == StateKind::kEventTimers || kind == StateKind::kProcessingTimers) return descriptor;

  descriptor.value_schema = ReadSchema(options.value_schema);
  descriptor.map_key_schema = ReadSchema(options.map_key_schema);
  if (options.ttl != 0) {
    WEIR_ASSIGN_OR_RETURN(const TimeDomain domain, ReadDomain(options.ttl_domain));
    descriptor.ttl = Ttl{options.ttl, domain, options.ttl_refresh_on_read};
  }
  WEIR_ASSIGN_OR_RETURN(descriptor.indexed_fields,
                        ReadNames(options.indexed_fields, options.indexed_field_count));
  WEIR_ASSIGN_OR_RETURN(descriptor.field_changes,
                        ReadFieldChanges(options.field_changes, options.field_change_count));
  return descriptor;
}

Migration ReadMigration(const weir_state_options& options, Callback& callback) {
  if (options.migrate == nullptr) return {};
  return [&](const StateDescriptor& stored, std::string_view value, std::string& out) -> Status {
    weir_bytes migrated{};
    WEIR_RETURN_IF_ERROR(callback.Check(options.migrate(
        options.migrate_context, ViewOf(stored.value_schema), BytesOf(value), &migrated)));
    WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, CheckedView(migrated));
    out += bytes;
    return {};
  };
}

weir_state_info InfoOf(const StateDescriptor& descriptor) {
  const Ttl ttl = descriptor.ttl.value_or(Ttl{.domain = TimeDomain::kEventTime});
  return {.owner = descriptor.owner.c_str(),
          .name = descriptor.name.c_str(),
          .kind = static_cast<std::int32_t>(descriptor.kind),
          .value_schema = ViewOf(descriptor.value_schema),
          .map_key_schema = ViewOf(descriptor.map_key_schema),
          .namespace_schema = ViewOf(descriptor.namespace_schema),
          .ttl = ttl.duration,
          .ttl_domain = static_cast<std::int32_t>(ttl.domain),
          .ttl_refresh_on_read = ttl.refresh_on_read,
          .host_data = BytesOf(descriptor.host_data)};
}

}  // namespace weir::c_api
