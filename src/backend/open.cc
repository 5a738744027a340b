// How a backend comes to be.

#include <algorithm>

#include "backend/instance.h"
#include "backend/seams.h"
#include "base/error.h"
#include "runtime/disk/patience.h"
#include "runtime/runtime.h"
#include "serializers/type.h"

namespace weir {
namespace {

constexpr std::size_t kDefaultBudget = std::size_t{256} << 20;

Result<Identity> IdentityOf(const BackendOptions& options) {
  const auto invalid = StatusCode::kInvalidArgument;
  if (options.directory.empty()) return Status(invalid, "a backend needs a working directory");
  if (options.operator_id.empty() || options.operator_id.size() > kMaxNameBytes) {
    return Error(invalid, "an operator id must have 1 to {} bytes", kMaxNameBytes);
  }
  if (options.key_groups < 1 || options.key_groups > kMaxKeyGroups) {
    return Error(invalid, "there must be 1 to {} key groups, not {}", kMaxKeyGroups,
                 options.key_groups);
  }
  if (options.parallelism < 1 || options.parallelism > options.key_groups) {
    return Error(invalid, "the parallelism must be 1 to {}, the number of key groups, not {}",
                 options.key_groups, options.parallelism);
  }
  if (options.instance >= options.parallelism) {
    return Error(invalid, "there is no instance {} at parallelism {}; they count from 0",
                 options.instance, options.parallelism);
  }
  const KeyGroupRange groups = options.groups.value_or(
      RangeOfInstance(options.instance, options.parallelism, options.key_groups));
  if (groups.empty() || groups.end > options.key_groups) {
    return Error(invalid, "[{}, {}) is no range of {} key groups", groups.begin, groups.end,
                 options.key_groups);
  }
  if (options.deadline.count() <= 0 || options.deadline > std::chrono::days(365)) {
    return Status(invalid, "the deadline must be positive, and at most a year");
  }
  if (options.key_hash > KeyHash::kHost) return Status(invalid, "the key hash is unknown");
  WEIR_RETURN_IF_ERROR(ValidateSchema(options.key_schema).WithContext("key schema"));
  if (options.key_hash == KeyHash::kFlink && !FlinkKeyTypeOf(options.key_schema.type)) {
    return Error(invalid, "Flink's hash needs a key schema of i32, i64 or string, not {}",
                 Quote(options.key_schema.type));
  }
  return Identity{.operator_id = options.operator_id,
                  .instance = options.instance,
                  .parallelism = options.parallelism,
                  .key_groups = options.key_groups,
                  .key_hash = options.key_hash,
                  .key_schema = options.key_schema,
                  .groups = groups};
}

// Files leave the disk whole, and a merge needs room for its slice.
void ChooseSizes(std::uint64_t memory, std::uint64_t disk, const Seams& seams, LsmOptions& lsm) {
  constexpr std::uint64_t kMinFileBytes = 64 << 10;
  std::uint64_t& file_bytes = lsm.home.max_file_bytes;
  file_bytes = std::clamp(memory / 4, file_bytes / 8, file_bytes);
  file_bytes = seams.max_file_bytes.value_or(std::clamp(disk / 32, kMinFileBytes, file_bytes));
  lsm.slice_bytes =
      seams.slice_bytes.value_or(std::clamp(disk / 8, 4 * kMinFileBytes, lsm.slice_bytes));
}

}  // namespace

Instance::Instance(const Identity& target, RestorePlan plan, RestoredFiles files,
                   StorageOptions options, bool host_checks_expiry)
    : identity(target),
      flink_key_type(FlinkKeyTypeOf(target.key_schema.type)),
      storage(std::move(options), std::move(files.tables), timers,
              [this] { return catalog.rules(); }),
      context{.storage = storage,
              .groups = target.groups,
              .grouping = {target.key_hash, target.key_groups, flink_key_type},
              .load = LoadTracker(target.groups),
              .clocks = {.host_checks_expiry = host_checks_expiry,
                         .latest_finite = plan.latest_finite}},
      catalog(context, timers, target.key_schema, std::move(plan.states),
              std::move(files.operator_state)) {}

Result<std::unique_ptr<Backend>> Backend::Open(const BackendOptions& options) {
  return Seams().Open(options);
}

Result<std::unique_ptr<Backend>> Backend::Restore(const BackendOptions& options,
                                                  const RestoreSource& source) {
  return Seams().Open(options, &source);
}

Result<std::unique_ptr<Backend>> Backend::Create(const BackendOptions& options,
                                                 const RestoreSource* source, const Seams& seams) {
  WEIR_ASSIGN_OR_RETURN(const Identity identity, IdentityOf(options));
  RestorePlan plan;
  if (source != nullptr) {
    WEIR_ASSIGN_OR_RETURN(plan, PlanFromSource(*source, identity, options));
  }

  const KeyGroupRange groups = identity.groups;
  const std::string name =
      fmt::format("operator '{}' with key groups {} to {}", Printable(options.operator_id),
                  groups.begin, groups.end - 1);
  const std::shared_ptr<Runtime> runtime =
      (options.memory ? *options.memory : MemoryBudget(kDefaultBudget)).runtime_;
  const std::shared_ptr<LocalDisk> disk =
      options.local_disk ? options.local_disk->disk_ : runtime->disk;
  FileSystem& file_system = seams.file_system != nullptr ? *seams.file_system : FileSystem::Posix();
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<WorkDirectory> directory,
                        WorkDirectory::Create(options.directory, name, file_system,
                                              {disk, options.deadline, seams.threads}));
  StorageOptions storage{.lsm = {.home = {std::move(directory), runtime->memory.cache()},
                                 .groups = groups,
                                 .untidy_restores = plan.untidy_restores},
                         .memory = {runtime, &runtime->memory}};
  if (seams.threads) {
    storage.lsm.threads = {runtime, &runtime->threads};
    storage.pages = &runtime->pages;
  }
  ChooseSizes(runtime->memory.capacity(), disk->limit(), seams, storage.lsm);

  RestoredFiles files;
  if (source != nullptr) {
    WEIR_ASSIGN_OR_RETURN(files, OpenFiles(*source, plan, options.directory, storage.lsm));
  }
  auto instance = std::make_unique<Instance>(identity, std::move(plan), std::move(files),
                                             std::move(storage), options.host_checks_expiry);
  WEIR_RETURN_IF_ERROR(instance->storage.status());
  return std::unique_ptr<Backend>(new Backend(std::move(instance)));
}

Backend::Backend(std::unique_ptr<Instance> instance) : instance_(std::move(instance)) {}

Backend::~Backend() = default;

Result<std::unique_ptr<Backend>> Seams::Open(const BackendOptions& options,
                                             const RestoreSource* source) const {
  return CatchOutOfMemory([&] { return Backend::Create(options, source, *this); });
}

void Seams::CheckInvariants(Backend& backend) { backend.instance_->storage.CheckInvariants(); }

void Seams::TrackLoad(Backend& backend, bool enabled) {
  Instance::Of(backend).context.load.set_enabled(enabled);
}

bool Seams::StepDrain(Backend& backend) {
  const auto& lsm = backend.instance_->storage.lsm();
  return lsm && lsm->StepDrain();
}

bool Seams::StepFetch(Backend& backend) {
  const auto& lsm = backend.instance_->storage.lsm();
  return lsm && lsm->home().directory->patience().disk().Step(lsm->home().directory.get());
}

void Seams::Evict(Backend& backend, std::uint64_t bytes) {
  LocalDisk& disk = backend.instance_->storage.lsm()->home().directory->patience().disk();
  if (!disk.is_limited()) return;
  const std::uint64_t wanted = std::min(disk.limit(), disk.limit() - disk.used() + bytes);
  if (disk.Charge(wanted, DiskUse::kSnapshot)) disk.Refund(wanted);
}

bool Seams::StepCompaction(Backend& backend) {
  const auto& lsm = backend.instance_->storage.lsm();
  return lsm && lsm->StepCompaction();
}

}  // namespace weir
