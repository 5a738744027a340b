#include "snapshot/repository/write_snapshot.h"

#include <map>
#include <set>
#include <tuple>

#include "backend/cut_contents.h"
#include "base/error.h"
#include "snapshot/repository/attempt.h"

namespace weir {
namespace {

Result<SnapshotInfo> Write(const std::shared_ptr<Root>& root, const std::vector<LocalPart>& parts,
                           const std::set<std::string>& operator_ids) {
  WEIR_ASSIGN_OR_RETURN(
      const std::shared_ptr<Attempt> attempt,
      Attempt::Begin(std::make_shared<Job>(root), {operator_ids.begin(), operator_ids.end()}, {}));
  for (const LocalPart& part : parts) {
    attempt->uploader().Add([&part](const std::stop_token&) { return part; });
  }
  Result<SnapshotInfo> info = attempt->Publish({});
  if (!info.ok()) std::ignore = attempt->Abort({});
  return info;
}

}  // namespace

Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Cut> cuts) {
  std::vector<LocalPart> local;
  std::set<std::string> operator_ids;
  for (const Cut& cut : cuts) {
    local.push_back(LocalPart::Of(cut));
    operator_ids.insert(CutContents::Of(cut).part.operator_id);
  }
  return Write(root, local, operator_ids);
}

Result<SnapshotInfo> WriteSnapshot(const std::shared_ptr<Root>& root, std::span<const Part> parts,
                                   std::span<const CutFile> files) {
  std::map<std::string, std::string> paths;
  for (const CutFile& file : files) paths[file.id] = file.path;
  std::vector<LocalPart> local;
  std::set<std::string> operator_ids;
  for (const Part& part : parts) {
    WEIR_ASSIGN_OR_RETURN(local.emplace_back().description, EncodePart(part));
    for (const StoredFile& file : part.Files()) {
      const auto path = paths.find(file.hash.ToHex());
      if (path == paths.end()) {
        return Error(StatusCode::kInvalidArgument, "the file {} has no path", file.hash.ToHex());
      }
      local.back().files.push_back({path->first, file.size, path->second});
    }
    operator_ids.insert(part.operator_id);
  }
  return Write(root, local, operator_ids);
}

}  // namespace weir
