// Key groups, budgets, backends and their states.

#include "binding/c/handles.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of weir.h.
struct weir_memory_budget {
  weir::MemoryBudget budget;
};

struct weir_disk_budget {
  weir::DiskBudget budget;
};
// NOLINTEND(readability-identifier-naming)

namespace weir::c_api {
namespace {

bool AreGroups(std::uint32_t count) { return count >= 1 && count <= kMaxKeyGroups; }

bool AreInstances(std::uint32_t parallelism, std::uint32_t key_groups) {
  return AreGroups(key_groups) && parallelism >= 1 && parallelism <= key_groups;
}

Result<BackendOptions> ReadBackendOptions(const weir_backend_options& in) {
  if (in.key_hash < WEIR_HASH_XXH3 || in.key_hash > WEIR_HASH_HOST) {
    return Error(StatusCode::kInvalidArgument, "{} is not a key hash", in.key_hash);
  }
  BackendOptions options{.directory = OrEmpty(in.directory),
                         .instance = in.instance,
                         .key_hash = static_cast<KeyHash>(in.key_hash),
                         .key_schema = ReadSchema(in.key_schema),
                         .host_checks_expiry = in.host_checks_expiry};
  if (in.operator_id != nullptr) options.operator_id = in.operator_id;
  if (in.parallelism != 0) options.parallelism = in.parallelism;
  if (in.key_groups != 0) options.key_groups = in.key_groups;
  if (in.memory != nullptr) options.memory = in.memory->budget;
  if (in.groups.begin != 0 || in.groups.end != 0) options.groups = {in.groups.begin, in.groups.end};
  if (in.max_union_bytes != 0) options.max_union_bytes = in.max_union_bytes;
  if (in.deadline_millis != 0) options.deadline = std::chrono::milliseconds(in.deadline_millis);
  if (in.local_disk != nullptr) options.local_disk = in.local_disk->budget;
  return options;
}

weir_metrics MetricsOf(const Backend& backend) {
  const Metrics all = backend.metrics();
  const StateMetrics states = binding::SumOfStates(all);
  return {.written = states.written,
          .skipped_unchanged = states.skipped_unchanged,
          .skipped_stale = states.skipped_stale,
          .memory_reads = all.memory_reads,
          .disk_reads = all.disk_reads,
          .stalls = all.stalls,
          .memory_bytes = all.memory_bytes,
          .disk_bytes = all.disk_bytes,
          .disk_files = all.disk_files,
          .bytes_offered = all.bytes_offered,
          .bytes_accepted = all.bytes_accepted,
          .bytes_drained = all.bytes_drained,
          .bytes_compacted = all.bytes_compacted,
          .stall_nanos = static_cast<std::uint64_t>(all.stall_time.count()),
          .operations = backend.load().total.operations,
          .remote_bytes = all.remote_bytes,
          .remote_files = all.remote_files,
          .remote_reads = all.remote_reads,
          .remote_retries = all.remote_retries,
          .bytes_fetched = all.bytes_fetched,
          .evictions = all.evictions,
          .disk_wait_nanos = static_cast<std::uint64_t>(all.disk_wait_time.count())};
}

}  // namespace

Status StartBackend(
    const weir_backend_options* given, weir_backend** handle,
    FunctionRef<Result<std::optional<RestoreSource>>(const BackendOptions&)> source) {
  PrepareThreadToReport();
  WEIR_ASSIGN_OR_RETURN(const weir_backend_options in, ReadOptions(given));
  WEIR_ASSIGN_OR_RETURN(const BackendOptions options, ReadBackendOptions(in));
  WEIR_ASSIGN_OR_RETURN(std::optional<RestoreSource> cuts, source(options));
  if (cuts && in.download_first) cuts->remote = nullptr;
  WEIR_ASSIGN_OR_RETURN(auto session, Session::Open(options, cuts ? &*cuts : nullptr));
  *handle = new weir_backend{std::move(session), options.key_hash == KeyHash::kHost};
  return {};
}

weir_code DeclareState(weir_backend* backend, const weir_state_options* given, StateKind kind,
                       DeclaredState** state) noexcept {
  Callback callback;
  return callback.Prevail(Use(backend, {given}, [&](Backend&) -> Status {
    WEIR_ASSIGN_OR_RETURN(const weir_state_options options, ReadOptions(given));
    WEIR_ASSIGN_OR_RETURN(const StateDescriptor descriptor, ReadDescriptor(options, kind));
    WEIR_ASSIGN_OR_RETURN(*state,
                          backend->session->Declare(descriptor, ReadMigration(options, callback)));
    return {};
  }));
}

extern "C" {

uint32_t weir_xxh3_key_group(weir_bytes key, uint32_t key_groups) {
  return Required(key).present() && AreGroups(key_groups) ? Xxh3KeyGroup(View(key), key_groups)
                                                          : WEIR_NO_GROUP;
}

uint32_t weir_flink_key_group(int32_t java_hash_code, uint32_t key_groups) {
  return AreGroups(key_groups) ? FlinkKeyGroup(java_hash_code, key_groups) : WEIR_NO_GROUP;
}

uint32_t weir_flink_key_group_of_i64(int64_t key, uint32_t key_groups) {
  return AreGroups(key_groups) ? FlinkKeyGroup(key, key_groups) : WEIR_NO_GROUP;
}

uint32_t weir_flink_key_group_of_string(weir_bytes utf8_key, uint32_t key_groups) {
  return Required(utf8_key).present() && AreGroups(key_groups)
             ? FlinkKeyGroup(View(utf8_key), key_groups)
             : WEIR_NO_GROUP;
}

uint32_t weir_instance_of_group(uint32_t group, uint32_t parallelism, uint32_t key_groups) {
  return AreInstances(parallelism, key_groups) && group < key_groups
             ? InstanceOfGroup(group, parallelism, key_groups)
             : WEIR_NO_GROUP;
}

weir_group_range weir_groups_of_instance(uint32_t instance, uint32_t parallelism,
                                         uint32_t key_groups) {
  if (!AreInstances(parallelism, key_groups) || instance >= parallelism) {
    return {WEIR_NO_GROUP, WEIR_NO_GROUP};
  }
  const KeyGroupRange groups = RangeOfInstance(instance, parallelism, key_groups);
  return {groups.begin, groups.end};
}

weir_code weir_memory_budget_new(size_t bytes, weir_memory_budget** budget) {
  return Guard({budget}, [&] {
    *budget = new weir_memory_budget{MemoryBudget(bytes)};
    return Status();
  });
}

size_t weir_memory_budget_used(const weir_memory_budget* budget) {
  return budget != nullptr ? budget->budget.used() : 0;
}

void weir_memory_budget_free(weir_memory_budget* budget) { delete budget; }

weir_code weir_disk_budget_new(uint64_t bytes, weir_disk_budget** budget) {
  return Guard({budget}, [&] {
    *budget = new weir_disk_budget{DiskBudget(bytes)};
    return Status();
  });
}

uint64_t weir_disk_budget_used(const weir_disk_budget* budget) {
  return budget != nullptr ? budget->budget.used() : 0;
}

uint64_t weir_disk_budget_pinned(const weir_disk_budget* budget) {
  return budget != nullptr ? budget->budget.pinned() : 0;
}

void weir_disk_budget_free(weir_disk_budget* budget) { delete budget; }

weir_code weir_backend_open(const weir_backend_options* options, weir_backend** backend) {
  const auto none = [](const BackendOptions&) { return std::optional<RestoreSource>(); };
  return Guard({options, backend}, [&] { return StartBackend(options, backend, none); });
}

void weir_backend_fail(weir_backend* backend, weir_code code, const char* message) {
  if (backend == nullptr) return;
  const auto cause = code != WEIR_OK ? static_cast<StatusCode>(code) : StatusCode::kCancelled;
  backend->session->Fail(binding::Catch([&] { return Status(cause, OrEmpty(message)); }));
}

void weir_backend_close(weir_backend* backend) {
  if (backend != nullptr) backend->session->Close();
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

weir_code weir_get_clock(weir_backend* backend, int32_t domain, int64_t* time) {
  return Use(backend, {time}, [&](Backend& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const TimeDomain clock, ReadDomain(domain));
    *time = own.clock(clock);
    return {};
  });
}

weir_code weir_set_event_time(weir_backend* backend, int64_t time) {
  return Use(backend, {}, [&](Backend& own) {
    own.SetEventTime(time);
    return Status();
  });
}

weir_code weir_backend_flush(weir_backend* backend) {
  return Use(backend, {}, [](Backend& own) { return own.Flush(); });
}

weir_code weir_backend_compact(weir_backend* backend) {
  return Use(backend, {}, [](Backend& own) { return own.Compact(); });
}

weir_code weir_backend_pause_compaction(weir_backend* backend, bool paused) {
  return Use(backend, {}, [&](Backend& own) {
    own.PauseCompaction(paused);
    return Status();
  });
}

weir_code weir_backend_metrics(weir_backend* backend, weir_metrics* metrics) {
  return Use(backend, {metrics}, [&](Backend& own) -> Status {
    const std::size_t size = metrics->struct_size;
    WEIR_RETURN_IF_ERROR(CheckStructSize(size));
    weir_metrics known = MetricsOf(own);
    known.struct_size = size;
    std::memset(metrics, 0, size);
    std::memcpy(metrics, &known, std::min(size, sizeof known));
    return {};
  });
}

weir_code weir_for_each_hot_key(weir_backend* backend, weir_hot_key_fn visit, void* context) {
  return Use(backend, {visit}, [&](Backend& own) {
    for (const HotKey& hot : own.load().by_operations) {
      if (!visit(context, BytesOf(hot.key), hot.group, hot.weight)) break;
    }
    return Status();
  });
}

weir_code weir_for_each_state(weir_backend* backend, weir_state_fn visit, void* context) {
  return Use(backend, {visit}, [&](Backend& own) {
    for (const StateDescriptor& state : own.states()) {
      const weir_state_info info = InfoOf(state);
      if (!visit(context, &info)) break;
    }
    return Status();
  });
}

weir_code weir_for_each_key(weir_backend* backend, const char* owner, const char* name,
                            weir_pair_fn visit, void* context) {
  return Use(backend, {name, visit}, [&](Backend& own) {
    return own.ForEachKey(OrEmpty(owner), name, PairVisitor{visit, context});
  });
}

weir_code weir_amend_state(weir_backend* backend, const weir_state_options* options) {
  return Use(backend, {options}, [&](Backend& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(const weir_state_options in, ReadOptions(options));
    const auto stored = backend->session->Describe(OrEmpty(in.owner), OrEmpty(in.name));
    WEIR_ASSIGN_OR_RETURN(const StateDescriptor descriptor,
                          ReadDescriptor(in, stored ? stored->kind : StateKind::kValue));
    return own.AmendState(descriptor);
  });
}

weir_code weir_drop_state(weir_backend* backend, const char* owner, const char* name) {
  return Use(backend, {name},
             [&](Backend&) { return backend->session->Drop(OrEmpty(owner), name); });
}

}  // extern "C"
}  // namespace weir::c_api
