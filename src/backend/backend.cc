#include "weir/backend.h"

#include <set>
#include <tuple>

#include "backend/cut_contents.h"
#include "backend/instance.h"
#include "base/check.h"
#include "base/error.h"
#include "runtime/disk/cut_ledger.h"
#include "runtime/disk/patience.h"
#include "state/entry_reader.h"

namespace weir {
namespace {

Status EnterKey(Instance& instance, std::string_view key, std::uint64_t hash, KeyGroup group) {
  StateContext& context = instance.context;
  WEIR_RETURN_IF_ERROR(instance.storage.status());
  if (key.size() > kMaxKeyBytes) return TooLarge("key", key.size(), kMaxKeyBytes);
  if (!context.groups.Contains(group)) {
    return Error(StatusCode::kInvalidArgument,
                 "key {} is in key group {}, but this instance owns the groups {} to {}",
                 Quote(key), group, context.groups.begin, context.groups.end - 1);
  }
  context.locator.SetKey(group, key, hash);
  context.has_key = true;
  return {};
}

[[gnu::noinline]] Result<KeyGroup> GroupByOtherHash(const Instance& instance,
                                                    std::string_view key) {
  if (instance.identity.key_hash == KeyHash::kHost) {
    return Status(StatusCode::kInvalidArgument,
                  "with KeyHash::kHost, SetKey() needs the key group");
  }
  if (const auto group =
          FlinkGroupOfEncodedKey(*instance.flink_key_type, key, instance.identity.key_groups)) {
    return *group;
  }
  return Error(StatusCode::kInvalidArgument, "key {} is not a valid {}", Quote(key),
               instance.identity.key_schema.type);
}

Result<std::shared_ptr<const TableSet>> DrainAll(Instance& instance) {
  WEIR_RETURN_IF_ERROR(instance.ApplyWrites());
  return instance.storage.DrainAll();
}

// None of what is written can leave before the next snapshot.
Status CheckRoomForAllFiles(const Storage& storage) {
  const LocalDisk& disk = storage.lsm()->home().directory->patience().disk();
  if (!disk.is_limited()) return {};
  std::uint64_t needed = disk.pinned() + disk.limit() / 4;  // With the room for one merge.
  std::set<const FileSource*> seen;
  const std::shared_ptr<const TableSet> tables = storage.lsm()->tables();
  for (const Table* table : tables->files()) {
    table->ForEachFile([&](const StoredFile& file, const auto& source) {
      if (source->has_confirmed_home() && seen.insert(source.get()).second) needed += file.size;
    });
  }
  if (needed <= disk.limit()) return {};
  return Error(StatusCode::kLimitExceeded,
               "rewriting all files may take {} bytes, and the limit on the local disk is {}",
               needed, disk.limit());
}

}  // namespace

void Backend::Fail(const Status& cause) {
  WEIR_CHECK(!cause.ok());
  const Gate::Pass pass(instance_->storage.gate());
  std::ignore = instance_->storage.Fail(cause);
}

void Backend::Close() { instance_->storage.Close(); }

KeyGroupRange Backend::groups() const { return instance_->identity.groups; }

// A refused key leaves no current one, so that a careless host cannot write to the one before.
[[gnu::flatten]] Status Backend::SetKey(std::string_view key) {
  return instance_->storage.Call([&]() -> Status {
    Instance& instance = *instance_;
    instance.context.has_key = false;
    const std::uint64_t hash = Hash64(key);
    KeyGroup group = KeyGroupOfHash(hash, instance.identity.key_groups);
    if (instance.identity.key_hash != KeyHash::kXxh3) {
      WEIR_ASSIGN_OR_RETURN(group, GroupByOtherHash(instance, key));
    }
    return EnterKey(instance, key, hash, group);
  });
}

[[gnu::flatten]] Status Backend::SetKey(std::string_view key, KeyGroup group) {
  return instance_->storage.Call([&]() -> Status {
    instance_->context.has_key = false;
    if (instance_->identity.key_hash != KeyHash::kHost) {
      return {StatusCode::kInvalidArgument,
              "only with KeyHash::kHost can SetKey() name a key group"};
    }
    return EnterKey(*instance_, key, Hash64(key), group);
  });
}

Status Backend::SetNamespace(std::string_view name_space) {
  return instance_->storage.Call([&]() -> Status {
    WEIR_RETURN_IF_ERROR(instance_->storage.status());
    if (name_space.size() > kMaxKeyBytes) {
      instance_->context.has_key = false;
      return TooLarge("namespace", name_space.size(), kMaxKeyBytes);
    }
    instance_->context.locator.SetNamespace(name_space);
    return {};
  });
}

std::string_view Backend::key() const { return instance_->context.locator.key(); }

std::string_view Backend::name_space() const { return instance_->context.locator.name_space(); }

void Backend::AdvanceClock(TimeDomain domain, std::int64_t time) {
  const Gate::Pass pass(instance_->storage.gate());
  instance_->context.clocks.Advance(domain, time);
}

std::int64_t Backend::clock(TimeDomain domain) const {
  return instance_->context.clocks.host[domain];
}

void Backend::SetEventTime(std::int64_t time) { instance_->context.clocks.SetEventTime(time); }

std::vector<StateDescriptor> Backend::states() const { return instance_->catalog.descriptors(); }

Result<EntryCursor> Backend::Entries(std::string_view owner, std::string_view name) {
  Instance& instance = *instance_;
  return instance.storage.Call([&]() -> Result<EntryCursor> {
    WEIR_ASSIGN_OR_RETURN(std::vector<StoredState> states, instance.catalog.FindKeyed(owner, name));
    const StateDescriptor& state = states.front().descriptor;
    WEIR_RETURN_IF_ERROR(instance.ApplyWrites());
    WEIR_ASSIGN_OR_RETURN(auto tables, IsTimerKind(state.kind)
                                           ? instance.storage.DrainAll()
                                           : instance.storage.Peek(StateIdOf(state)));
    return EntryCursor(std::make_unique<EntryReader>(std::move(tables), std::move(states),
                                                     instance.context.clocks.expiry));
  });
}

Status Backend::ForEachKey(std::string_view owner, std::string_view name,
                           FunctionRef<bool(std::string_view, std::string_view)> visit) {
  return instance_->storage.Call([&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto states, instance_->catalog.FindKeyed(owner, name));
    if (IsTimerKind(states.front().descriptor.kind)) {
      return Error(StatusCode::kInvalidArgument, "state {} is a timer queue; a Cut can list timers",
                   Quote(FullName(owner, name)));
    }
    WEIR_ASSIGN_OR_RETURN(EntryCursor entries, Entries(owner, name));
    std::optional<std::tuple<KeyGroup, std::string, std::string>> last;
    while (true) {
      const Result<const StateEntry*> next = entries.Next();
      // As any cursor, it may lose a file to a snapshot that `visit` takes.
      if (next.status().code() == StatusCode::kNotFound) return next.status();
      if (!next.ok()) return instance_->storage.Fail(next.status());
      const StateEntry* entry = *next;
      if (entry == nullptr) return {};
      if (last == std::tie(entry->group, entry->key, entry->name_space)) continue;
      last.emplace(entry->group, entry->key, entry->name_space);
      if (!visit(entry->key, entry->name_space)) return {};
    }
  });
}

Status Backend::AmendState(const StateDescriptor& descriptor) {
  return instance_->storage.Call([&]() -> Status { return instance_->catalog.Amend(descriptor); });
}

Status Backend::DropState(std::string_view owner, std::string_view name) {
  return instance_->storage.Call([&]() -> Status {
    WEIR_RETURN_IF_ERROR(instance_->ApplyWrites());
    return instance_->catalog.Drop(owner, name);
  });
}

Result<PendingCut> Backend::Snapshot() {
  return instance_->storage.Call([&]() -> Result<PendingCut> {
    Instance& instance = *instance_;
    WEIR_RETURN_IF_ERROR(instance.storage.status());
    WEIR_RETURN_IF_ERROR(instance.ApplyWrites());
    CutPromise::Frozen frozen{.part = {{instance.identity}},
                              .states = instance.catalog.keyed_states(),
                              .operator_state = instance.catalog.ShareOperatorState(),
                              .lsm = instance.storage.lsm()};
    frozen.number = frozen.lsm->home().directory->ledger().NumberNextCut();
    frozen.part.clocks = instance.context.clocks.expiry;
    frozen.part.latest_finite = instance.context.clocks.latest_finite;
    frozen.part.untidy_restores = frozen.lsm->counters().untidy_restores;
    frozen.part.load = instance.context.load.Summary();
    // Last, because it wakes the drain, which may take this thread's core.
    WEIR_ASSIGN_OR_RETURN(frozen.ticket, instance.storage.Freeze(/*is_snapshot=*/true));
    return PendingCut(std::make_shared<CutPromise>(std::move(frozen)));
  });
}

Status Backend::Flush() {
  return instance_->storage.Call([&]() -> Status {
    Storage& storage = instance_->storage;
    WEIR_RETURN_IF_ERROR(DrainAll(*instance_).status());
    storage.lsm()->AllowTidying();
    const Status status = storage.lsm()->AwaitCompaction();
    return status.ok() ? status : storage.Fail(status);
  });
}

Status Backend::Compact() {
  return instance_->storage.Call([&]() -> Status {
    Storage& storage = instance_->storage;
    WEIR_RETURN_IF_ERROR(DrainAll(*instance_).status());
    WEIR_RETURN_IF_ERROR(CheckRoomForAllFiles(storage));
    const Status status = storage.lsm()->CompactEverything();
    return status.ok() ? status : storage.Fail(status);
  });
}

void Backend::PauseCompaction(bool paused) {
  if (const auto& lsm = instance_->storage.lsm()) lsm->PauseCompaction(paused);
}

Metrics Backend::metrics() const {
  const Gate::Pass pass(instance_->storage.gate());
  // Queued writes are counted as they are applied. A failure stays for the next call to report.
  std::ignore = instance_->storage.Call([&] { return instance_->context.row_writes.Apply(); });
  Metrics metrics = instance_->storage.metrics();
  metrics.states = instance_->catalog.metrics();
  metrics.bytes_offered = instance_->context.load.total().bytes;
  metrics.bytes_accepted = instance_->context.bytes_accepted;
  return metrics;
}

Load Backend::load() const {
  Load load = instance_->context.load.Summary();
  load.groups = instance_->context.load.groups();
  return load;
}

}  // namespace weir
