#include "backend/restore.h"

#include <map>

#include "base/error.h"

namespace weir {
namespace {

using LocalFiles = std::map<ContentHash, std::shared_ptr<const FileSource>>;

Result<LocalFiles> FetchAndVerify(const RestoreSource& source, const RestorePlan& plan,
                                  WorkDirectory& directory) {
  Part needs;
  needs.tables = plan.part.tables;
  for (const OperatorShare& share : plan.operator_shares) {
    if (share.entries() > 0) needs.operator_states.push_back(share.source);
  }
  const std::vector<StoredFile> files = needs.Files();
  LocalFiles local;
  std::vector<CutFile> requests;
  for (const StoredFile& file : files) {
    const auto& place = local[file.hash] = directory.NewFile(".restored");
    requests.push_back({file.hash.ToHex(), file.size, place->path()});
  }
  if (requests.empty()) return local;
  if (!source.fetch)
    return Status(StatusCode::kInvalidArgument, "the source has no fetch function");
  WEIR_RETURN_IF_ERROR(source.fetch(requests));
  for (const StoredFile& file : files) {
    WEIR_RETURN_IF_ERROR(VerifyContent(*local[file.hash], file.size, file.hash)
                             .WithContext("snapshot file " + file.hash.ToHex()));
  }
  return local;
}

// Adds the share to the last piece if that has the same descriptor.
Status AddShare(
    const OperatorShare& share, const LocalFiles& local,
    std::map<StateId, std::vector<std::pair<StateDescriptor, OperatorEntries>>>& states) {
  const StateDescriptor& descriptor = share.source.descriptor;
  auto& pieces = states[StateIdOf(descriptor)];
  if (pieces.empty() || pieces.back().first != descriptor) pieces.push_back({descriptor, {}});
  if (share.entries() == 0) return {};

  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<File> file, local.at(share.source.file.hash)->Open());
  std::string bytes(share.source.file.size, '\0');
  WEIR_RETURN_IF_ERROR(file->ReadAt(0, bytes));
  if (ContentHash::Of(bytes) != share.source.file.hash) {
    return Error(StatusCode::kCorruption, "snapshot file {} is damaged",
                 share.source.file.hash.ToHex());
  }
  WEIR_ASSIGN_OR_RETURN(OperatorEntries stored, OperatorEntries::Decode(bytes, descriptor.kind));
  OperatorEntries& entries = pieces.back().second;
  entries.map = std::move(stored.map);
  for (std::uint64_t i = share.first; i < stored.list.size(); i += share.stride) {
    entries.list.push_back(std::move(stored.list[i]));
  }
  return {};
}

}  // namespace

Result<RestorePlan> PlanFromSource(const RestoreSource& source, const Identity& target,
                                   const BackendOptions& options) {
  std::vector<Part> parts;
  for (const std::string& description : source.descriptions) {
    WEIR_ASSIGN_OR_RETURN(Part part, DecodePart(description));
    WEIR_RETURN_IF_ERROR(CheckSameKeys(part, target));
    if (options.host_checks_expiry) part.clocks = {};
    // With hundreds of parts, holding them all would cost more than the state.
    if (part.groups.Intersect(target.groups).empty()) {
      part.states = {};
      part.tables = {};
    }
    parts.push_back(std::move(part));
  }
  WEIR_RETURN_IF_ERROR(CheckParts(parts, source.partial));
  WEIR_RETURN_IF_ERROR(JoinSharedTables({&parts, 1}));
  WEIR_RETURN_IF_ERROR(CheckUnionSizes(parts, target.parallelism, options.max_union_bytes));
  return PlanRestore(parts, target);
}

Result<RestoredFiles> FetchFiles(const RestoreSource& source, const RestorePlan& plan,
                                 const TableHome& home) {
  WEIR_ASSIGN_OR_RETURN(const LocalFiles local, FetchAndVerify(source, plan, *home.directory));

  RestoredFiles restored;
  std::map<ContentHash, std::shared_ptr<const Table>> tables;
  for (const auto& [info, placement] : plan.part.tables) {
    std::shared_ptr<const Table>& table = tables[info->hash];
    if (!table) table = std::make_shared<Table>(info, local.at(info->hash), home.cache);
    restored.tables.push_back({table, placement});
  }
  if (!TableSet(restored.tables).RunsAreDisjoint()) {
    return Status(StatusCode::kCorruption, "the snapshot lists overlapping files in one run");
  }

  std::map<StateId, std::vector<std::pair<StateDescriptor, OperatorEntries>>> states;
  for (const OperatorShare& share : plan.operator_shares) {
    WEIR_RETURN_IF_ERROR(AddShare(share, local, states));
  }
  for (auto& [id, pieces] : states) {
    for (auto& [descriptor, entries] : pieces) {
      restored.operator_state.push_back(
          {std::move(descriptor), std::make_shared<OperatorEntries>(std::move(entries))});
    }
  }
  return restored;
}

}  // namespace weir
