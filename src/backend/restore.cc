#include "backend/restore.h"

#include <map>

#include "backend/part_files.h"

namespace weir {
namespace {

using LocalFiles = std::map<ContentHash, std::shared_ptr<const FileSource>>;

Result<LocalFiles> FetchAndVerify(const RestoreSource& source, const RestorePlan& plan,
                                  WorkDirectory& directory) {
  const std::vector<StoredFile> files = plan.Files();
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
    WEIR_RETURN_IF_ERROR(local[file.hash]
                             ->Verify(file.size, file.hash)
                             .WithContext("snapshot file " + file.hash.ToHex()));
  }
  return local;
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

Result<RestoredFiles> FetchFiles(const RestoreSource& source, const RestorePlan& plan,
                                 const TableHome& home) {
  WEIR_ASSIGN_OR_RETURN(const LocalFiles local, FetchAndVerify(source, plan, *home.directory));
  const auto find = [&](const StoredFile& file) { return local.at(file.hash); };
  const auto read =
      [&](const StoredOperatorState& state) -> Result<std::shared_ptr<const OperatorEntries>> {
    WEIR_ASSIGN_OR_RETURN(OperatorEntries entries, ReadOperatorEntries(state, find));
    return std::make_shared<const OperatorEntries>(std::move(entries));
  };
  WEIR_ASSIGN_OR_RETURN(const auto tables, OpenTables(plan.tables, find, home.cache));
  WEIR_ASSIGN_OR_RETURN(auto operator_state, GatherShares(plan.operator_shares, read));
  return RestoredFiles{tables->refs(), std::move(operator_state)};
}

}  // namespace weir
