#include "binding/handles.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is that of weir.h.
struct weir_memory_budget {
  weir::MemoryBudget budget;
};

namespace weir::c_api {
namespace {

bool AreGroups(std::uint32_t count) { return count >= 1 && count <= kMaxKeyGroups; }

const char* OrEmpty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

weir_code ReportRefusal(weir_code refusal) noexcept {
  return Report(refusal,
                refusal == WEIR_CANCELLED
                    ? "the backend is closed"
                    : "an earlier call on this backend broke off; restore from a snapshot");
}

Status StartBackend(const weir_backend_options* given, weir_backend** handle,
                    FunctionRef<Result<std::unique_ptr<Backend>>(const BackendOptions&)> start) {
  WEIR_ASSIGN_OR_RETURN(const weir_backend_options in, ReadOptions(given));
  if (in.key_hash < WEIR_HASH_XXH3 || in.key_hash > WEIR_HASH_HOST) {
    return Error(StatusCode::kInvalidArgument, "{} is not a key hash", in.key_hash);
  }
  BackendOptions options{.directory = OrEmpty(in.directory),
                         .instance = in.instance,
                         .key_hash = static_cast<KeyHash>(in.key_hash),
                         .key_schema = ReadSchema(in.key_schema)};
  if (in.operator_id != nullptr) options.operator_id = in.operator_id;
  if (in.parallelism != 0) options.parallelism = in.parallelism;
  if (in.key_groups != 0) options.key_groups = in.key_groups;
  if (in.memory != nullptr) options.memory = in.memory->budget;
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, start(options));
  *handle = new weir_backend{std::move(backend)};
  return {};
}

Result<StateDescriptor> ReadDescriptor(const weir_state_options& options) {
  StateDescriptor descriptor{.owner = OrEmpty(options.owner),
                             .name = OrEmpty(options.name),
                             .value_schema = ReadSchema(options.value_schema),
                             .map_key_schema = ReadSchema(options.map_key_schema),
                             .namespace_schema = ReadSchema(options.namespace_schema)};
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
    const weir_schema schema{stored.value_schema.type.c_str(), stored.value_schema.version};
    weir_bytes migrated{};
    WEIR_RETURN_IF_ERROR(callback.Check(
        options.migrate(options.migrate_context, schema, BytesOf(value), &migrated)));
    WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, CheckedView(migrated));
    out += bytes;
    return {};
  };
}

extern "C" {

uint32_t weir_xxh3_key_group(weir_bytes key, uint32_t key_groups) {
  return Required(key).present() && AreGroups(key_groups) ? Xxh3KeyGroup(View(key), key_groups)
                                                          : WEIR_NO_GROUP;
}

uint32_t weir_flink_key_group(int32_t java_hash_code, uint32_t key_groups) {
  return AreGroups(key_groups) ? FlinkKeyGroup(java_hash_code, key_groups) : WEIR_NO_GROUP;
}

uint32_t weir_instance_of_group(uint32_t group, uint32_t parallelism, uint32_t key_groups) {
  return AreGroups(key_groups) && group < key_groups && parallelism >= 1 &&
                 parallelism <= key_groups
             ? InstanceOfGroup(group, parallelism, key_groups)
             : WEIR_NO_GROUP;
}

weir_code weir_memory_budget_new(size_t bytes, weir_memory_budget** budget) {
  return Guard({budget}, [&] {
    *budget = new weir_memory_budget{MemoryBudget(bytes)};
    return Status();
  });
}

void weir_memory_budget_free(weir_memory_budget* budget) { delete budget; }

weir_code weir_backend_open(const weir_backend_options* options, weir_backend** backend) {
  return Guard({options, backend}, [&] { return StartBackend(options, backend, &Backend::Open); });
}

void weir_backend_close(weir_backend* backend) {
  if (backend == nullptr) return;
  backend->refusal = WEIR_CANCELLED;
  Guard({}, [&] {
    backend->backend->Close();
    return Status();
  });
}

void weir_backend_free(weir_backend* backend) {
  weir_backend_close(backend);
  delete backend;
}

weir_code weir_set_key(weir_backend* backend, weir_bytes key) {
  return Use(backend, {key}, [&](Backend& own) { return own.SetKey(View(key)); });
}

weir_code weir_set_key_in_group(weir_backend* backend, weir_bytes key, uint32_t group) {
  return Use(backend, {key}, [&](Backend& own) { return own.SetKey(View(key), group); });
}

weir_code weir_set_namespace(weir_backend* backend, weir_bytes name_space) {
  return Use(backend, {name_space},
             [&](Backend& own) { return own.SetNamespace(View(name_space)); });
}

weir_code weir_advance_clock(weir_backend* backend, int32_t domain, int64_t time) {
  return Use(backend, {}, [&](Backend& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const TimeDomain clock, ReadDomain(domain));
    own.AdvanceClock(clock, time);
    return {};
  });
}

weir_code weir_set_event_time(weir_backend* backend, int64_t time) {
  return Use(backend, {}, [&](Backend& own) {
    own.SetEventTime(time);
    return Status();
  });
}

weir_code weir_backend_metrics(weir_backend* backend, weir_metrics* metrics) {
  return Use(backend, {metrics}, [&](Backend& own) -> Status {
    const std::size_t size = metrics->struct_size;
    WEIR_RETURN_IF_ERROR(CheckStructSize(size));
    const Metrics all = own.metrics();
    weir_metrics known{.struct_size = size,
                       .memory_reads = all.memory_reads,
                       .disk_reads = all.disk_reads,
                       .stalls = all.stalls,
                       .memory_bytes = all.memory_bytes,
                       .disk_bytes = all.disk_bytes};
    for (const StateMetrics& state : all.states) {
      known.written += state.written;
      known.skipped_unchanged += state.skipped_unchanged;
      known.skipped_stale += state.skipped_stale;
    }
    std::memset(metrics, 0, size);
    std::memcpy(metrics, &known, std::min(size, sizeof known));
    return {};
  });
}

weir_code weir_for_each_key(weir_backend* backend, const char* owner, const char* name,
                            weir_pair_fn visit, void* context) {
  return Use(backend, {name, visit}, [&](Backend& own) {
    return own.ForEachKey(OrEmpty(owner), name, PairVisitor{visit, context});
  });
}

weir_code weir_drop_state(weir_backend* backend, const char* owner, const char* name) {
  return Use(backend, {name}, [&](Backend& own) { return own.DropState(OrEmpty(owner), name); });
}

}  // extern "C"
}  // namespace weir::c_api
