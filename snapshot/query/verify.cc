#include "snapshot/query/verify.h"

#include <algorithm>
#include <map>

#include "snapshot/query/source.h"

namespace weir::query {
namespace {

// Empty unless the URI is a root with snapshots.
Result<std::vector<std::string>> SnapshotsInRoot(std::string_view uri) {
  WEIR_ASSIGN_OR_RETURN(const Location location, Locate(flink::DirectoryUri(uri)));
  std::vector<std::string> uris;
  if (location.snapshot) return uris;
  WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> ids, location.root->ListSnapshots());
  uris.reserve(ids.size());
  for (const SnapshotId id : ids) uris.push_back(location.root->UriOf(id));
  return uris;
}

class Verifier {
 public:
  explicit Verifier(const Progress& progress) : progress_(progress) {}

  // Fails only if the URI stands for nothing that could be verified.
  Status Add(const std::string& uri, bool was_listed) {
    Result<std::unique_ptr<Source>> source = Source::Open(uri, progress_);
    if (!source.ok()) {
      if (!was_listed && source.status().code() != StatusCode::kCorruption) return source.status();
      verdict_.snapshots.push_back(uri);
      verdict_.damage.push_back({uri, source.status(), {uri}});
      return {};
    }
    if ((*source)->flink_files() != nullptr) return AddFromFlink(**source);
    WEIR_RETURN_IF_ERROR((*source)->RequireParts());
    verdict_.snapshots.push_back((*source)->uri());
    for (const StoredFile& file : (*source)->Files()) {
      AddFile(**source, *(*source)->FileOf(file), file.size,
              [&] { return (*source)->Verify(file); });
    }
    return {};
  }

  Verdict& verdict() { return verdict_; }

 private:
  Status AddFromFlink(Source& source) {
    const std::string& uri = source.uri();
    verdict_.snapshots.push_back(uri);
    for (const flink::OperatorMetadata& op : source.savepoint()->metadata().operators) {
      for (const flink::SubtaskMetadata& subtask : op.subtasks) {
        const auto* handle = std::get_if<flink::IncrementalHandle>(&subtask.keyed);
        if (handle == nullptr) continue;
        const auto files = source.flink_files()->FilesOf(*handle);
        if (files.status().code() == StatusCode::kIncompatible) return files.status();
        if (!files.ok()) {
          verdict_.damage.push_back({uri, files.status(), {uri}});
          continue;
        }
        for (const FlinkFiles::File& file : *files) {
          AddFile(source, *file.source, file.expected.size, [&] {
            return VerifyContent(*file.source, file.expected.size, file.expected.hash);
          });
        }
      }
    }
    // Flink gives operator state no checksum, but it must be there and fit its serializers.
    const Status unkeyed =
        source.savepoint()->Scan({.groups = {}}, [](const DumpEntry&) { return Status(); });
    if (!unkeyed.ok() && unkeyed.code() != StatusCode::kIncompatible) {
      verdict_.damage.push_back({uri, unkeyed, {uri}});
    }
    return {};
  }

  void AddFile(const Source& source, const FileSource& file, std::uint64_t size,
               FunctionRef<Status()> verify) {
    const auto [known, is_new] = checked_.try_emplace(file.path());
    if (is_new) {
      ++verdict_.files;
      verdict_.bytes += size;
      if (Status status = verify(); !status.ok()) {
        known->second = verdict_.damage.size();
        verdict_.damage.push_back({known->first, std::move(status)});
      }
    }
    if (known->second) verdict_.damage[*known->second].snapshots.push_back(source.uri());
  }

  const Progress& progress_;
  Verdict verdict_;
  std::map<std::string, std::optional<std::size_t>> checked_;  // With the place of any damage.
};

}  // namespace

Result<Verdict> Verify(std::string_view uri, const Progress& progress) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> listed, SnapshotsInRoot(uri));
  Verifier verifier(progress);
  if (listed.empty()) WEIR_RETURN_IF_ERROR(verifier.Add(std::string(uri), /*was_listed=*/false));
  for (const std::string& one : listed)
    WEIR_RETURN_IF_ERROR(verifier.Add(one, /*was_listed=*/true));
  Verdict& verdict = verifier.verdict();
  if (listed.empty() || verdict.damage.empty()) return std::move(verdict);

  // A running job may have expired a snapshot meanwhile, and its files are then rightly gone.
  WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> left, SnapshotsInRoot(uri));
  const auto expired = [&](const std::string& one) { return std::ranges::count(left, one) == 0; };
  std::erase_if(verdict.snapshots, expired);
  for (Damage& damage : verdict.damage) std::erase_if(damage.snapshots, expired);
  std::erase_if(verdict.damage, [](const Damage& damage) { return damage.snapshots.empty(); });
  return std::move(verdict);
}

}  // namespace weir::query
