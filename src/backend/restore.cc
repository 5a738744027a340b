#include "backend/restore.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <tuple>

#include "backend/part_files.h"
#include "base/error.h"
#include "runtime/disk/patience.h"
#include "runtime/disk/work_file.h"

namespace weir {
namespace {

using FilesByHash = std::map<ContentHash, std::shared_ptr<const FileSource>>;

std::uint64_t BytesOf(std::span<const StoredFile> files) {
  std::uint64_t bytes = 0;
  for (const StoredFile& file : files) bytes += file.size;
  return bytes;
}

// Threads that are free help, as it reads every byte. The first file's failure is the one returned.
Status VerifyAll(std::span<const StoredFile> files, std::span<const std::string> originals,
                 const FilesByHash& local, ThreadPool* threads) {
  constexpr std::uint64_t kBytesPerHelper = 16 << 20;
  constexpr std::uint64_t kMaxHelpers = 3;
  std::vector<Status> results(files.size());
  std::atomic<std::size_t> next = 0;
  const auto verify = [&] {
    for (std::size_t i = next++; i < files.size(); i = next++) {
      const StoredFile& file = files[i];
      results[i] = CatchOutOfMemory(
          [&] { return local.at(file.hash)->Verify(file.size, file.hash, originals[i]); });
      if (!results[i].ok()) next = files.size();
    }
  };
  std::optional<ThreadPool::Group> helpers;
  if (threads != nullptr) helpers.emplace(*threads);
  for (auto i = std::min(BytesOf(files) / kBytesPerHelper, kMaxHelpers); helpers && i > 0; --i) {
    std::ignore = helpers->Post(ThreadPool::Priority::kPatient, verify);
  }
  verify();
  helpers.reset();
  const auto failure = std::ranges::find_if_not(results, &Status::ok);
  return failure == results.end() ? Status() : *failure;
}

Result<FilesByHash> FetchAndVerify(const RestoreSource& source, std::span<const StoredFile> files,
                                   WorkDirectory& directory, ThreadPool* threads) {
  if (!source.fetch)
    return Status(StatusCode::kInvalidArgument, "the source has no fetch function");
  FilesByHash local;
  std::vector<CutFile> requests;
  std::vector<std::string> originals;
  for (const StoredFile& file : files) {
    const std::shared_ptr<WorkFile> place = directory.NewWorkFile(".restored");
    WEIR_RETURN_IF_ERROR(place->AwaitRoomFor(file.size));
    local[file.hash] = place;
    const std::string id = file.hash.ToHex();
    requests.push_back({id, file.size, place->path()});
    originals.push_back(source.place_of ? source.place_of(id) : id);
  }
  WEIR_RETURN_IF_ERROR(source.fetch(requests));
  WEIR_RETURN_IF_ERROR(VerifyAll(files, originals, local, threads));
  return local;
}

FilesByHash LeaveRemote(const std::shared_ptr<RemoteFiles>& remote, const RestorePlan& plan,
                        std::span<const StoredFile> files, WorkDirectory& directory) {
  std::map<ContentHash, std::uint64_t> tails;
  for (const PlacedTable& table : plan.tables) tails[table.info->hash] = table.info->TailBytes();
  FilesByHash found;
  for (const StoredFile& file : files) {
    found[file.hash] = directory.NewRemoteFile({file.hash, file.size, tails[file.hash]}, remote);
  }
  // Operator state is read before the backend serves.
  for (const OperatorShare& share : plan.operator_shares) {
    if (share.entries() > 0) found.at(share.source.file.hash)->WillRead(0, share.source.file.size);
  }
  directory.patience().disk().Reconsider();
  return found;
}

Result<FilesByHash> FindFiles(const RestoreSource& source, const RestorePlan& plan,
                              const std::string& root, const LsmOptions& lsm) {
  WorkDirectory& directory = *lsm.home.directory;
  const std::vector<StoredFile> files = plan.Files();
  if (files.empty()) return FilesByHash();
  const LocalDisk& disk = directory.patience().disk();
  const RestoreNeeds needs = {root, files.size(), BytesOf(files), disk.is_limited()};
  if (source.remote) {
    WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<RemoteFiles> remote, source.remote(needs));
    if (remote) return LeaveRemote(remote, plan, files, directory);
  }
  if (needs.bytes > disk.limit()) {
    return Error(
        StatusCode::kLimitExceeded,
        "the snapshot's {} bytes do not fit the limit of {} on the local disk, and its source does "
        "not let them stay where they are; a root does so only if it can be written to",
        needs.bytes, disk.limit());
  }
  return FetchAndVerify(source, files, directory, lsm.threads.get());
}

}  // namespace

Result<RestorePlan> PlanFromSource(const RestoreSource& source, const Identity& target,
                                   const BackendOptions& options) {
  std::vector<PartOutline> all;
  std::vector<Part> whole;
  all.reserve(source.descriptions.size());
  for (const std::string& description : source.descriptions) {
    WEIR_ASSIGN_OR_RETURN(all.emplace_back(), DecodeOutline(description));
    WEIR_RETURN_IF_ERROR(CheckSameKeys(all.back(), target));
    if (all.back().groups.Intersect(target.groups).empty()) continue;
    WEIR_ASSIGN_OR_RETURN(whole.emplace_back(), DecodePart(description));
    if (options.host_checks_expiry) whole.back().clocks = {};
  }
  WEIR_RETURN_IF_ERROR(CheckParts(all, whole, source.partial));
  WEIR_RETURN_IF_ERROR(JoinSharedTables({&whole, 1}));
  WEIR_RETURN_IF_ERROR(CheckUnionSizes(all, target.parallelism, options.max_union_bytes));
  return PlanRestore(all, whole, target);
}

Result<RestoredFiles> OpenFiles(const RestoreSource& source, const RestorePlan& plan,
                                const std::string& root, const LsmOptions& lsm) {
  const Status cancelled(StatusCode::kCancelled, "the restore was cancelled");
  std::optional<std::stop_callback<std::function<void()>>> on_cancel;
  WEIR_ASSIGN_OR_RETURN(const FilesByHash files, FindFiles(source, plan, root, lsm));
  const auto is_remote = [](const auto& file) { return file.second->remote_bytes().has_value(); };
  if (std::ranges::any_of(files, is_remote)) {
    on_cancel.emplace(source.cancel, [&] { lsm.home.directory->patience().End(cancelled); });
  }
  const auto find = [&](const StoredFile& file) { return files.at(file.hash); };
  const auto read =
      [&](const StoredOperatorState& state) -> Result<std::shared_ptr<const OperatorEntries>> {
    WEIR_ASSIGN_OR_RETURN(OperatorEntries entries, ReadOperatorEntries(state, find));
    return std::make_shared<const OperatorEntries>(std::move(entries));
  };
  WEIR_ASSIGN_OR_RETURN(const auto tables, OpenTables(plan.tables, find, lsm.home.cache));
  WEIR_ASSIGN_OR_RETURN(auto operator_state, GatherShares(plan.operator_shares, read));
  on_cancel.reset();
  WEIR_RETURN_IF_ERROR(lsm.home.directory->patience().status());
  return RestoredFiles{tables->refs(), std::move(operator_state)};
}

}  // namespace weir
