// How a backend comes to be.

#include <algorithm>

#include "backend/instance.h"
#include "backend/seams.h"
#include "base/error.h"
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

}  // namespace

Instance::Instance(const Identity& target, RestorePlan plan, RestoredFiles files,
                   StorageOptions options, bool host_checks_expiry)
    : identity(target),
      flink_key_type(FlinkKeyTypeOf(target.key_schema.type)),
      storage(std::move(options), std::move(files.tables), timers,
              [this] { return catalog.rules(); }),
      context{.storage = storage,
              .groups = target.groups,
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
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<WorkDirectory> directory,
                        WorkDirectory::Create(options.directory, name,
                                              seams.file_system != nullptr ? *seams.file_system
                                                                           : FileSystem::Posix()));
  const std::shared_ptr<Runtime> runtime =
      (options.memory ? *options.memory : MemoryBudget(kDefaultBudget)).runtime_;
  StorageOptions storage{.lsm = {.home = {std::move(directory), runtime->memory.cache()},
                                 .groups = groups,
                                 .untidy_restores = plan.untidy_restores},
                         .memory = {runtime, &runtime->memory}};
  if (seams.threads) storage.lsm.threads = {runtime, &runtime->threads};
  std::uint64_t& file_bytes = storage.lsm.home.max_file_bytes;
  file_bytes = seams.max_file_bytes.value_or(
      std::clamp<std::uint64_t>(runtime->memory.capacity() / 4, file_bytes / 8, file_bytes));
  if (seams.slice_bytes) storage.lsm.slice_bytes = *seams.slice_bytes;

  RestoredFiles files;
  if (source != nullptr) {
    WEIR_ASSIGN_OR_RETURN(files, FetchFiles(*source, plan, storage.lsm.home));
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

bool Seams::StepCompaction(Backend& backend) {
  const auto& lsm = backend.instance_->storage.lsm();
  return lsm && lsm->StepCompaction();
}

}  // namespace weir
