#include "tools/inspect/query/verify.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/inspect/query/flink_verify.h"
#include "tools/inspect/query/source.h"
#include "tools/inspect/query/value_pointers.h"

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
  Verifier(const Progress& progress, Paths paths) : progress_(progress), paths_(paths) {}

  // Fails only if the URI stands for nothing that could be verified.
  Status Add(const std::string& uri, bool was_listed) {
    Result<std::unique_ptr<Source>> source = Source::Open(uri, progress_, paths_);
    if (!source.ok()) {
      if (!was_listed && source.status().code() != StatusCode::kCorruption) return source.status();
      verdict_.snapshots.push_back(uri);
      verdict_.damage.push_back({uri, source.status(), {uri}});
      return {};
    }
    if ((*source)->savepoint() != nullptr) return VerifyFlinkCheckpoint(**source, verdict_);
    verdict_.snapshots.push_back((*source)->uri());
    for (const StoredFile& file : (*source)->Files()) AddFile(**source, file);
    if (Status status = CheckTables(**source); !status.ok()) {
      verdict_.damage.push_back({(*source)->uri(), std::move(status), {(*source)->uri()}});
    }
    return {};
  }

  Verdict& verdict() { return verdict_; }

 private:
  struct Checked {
    std::optional<std::size_t> damage;  // Its place in the verdict.
    bool pointers_too = false;
  };

  // What has the right checksum and is still wrong, as only a faulty writer could make it.
  Status CheckTables(Source& source) {
    for (const OperatorParts& parts : source.operators()) {
      for (const Part& part : parts) {
        WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, source.TablesOf(part));
        for (const Table* table : tables->files()) AddPointers(source, *table);
      }
    }
    return {};
  }

  void AddPointers(const Source& source, const Table& table) {
    const std::string& path = table.source()->path();
    Checked& checked = checked_[path];
    if (checked.damage || std::exchange(checked.pointers_too, true)) return;
    if (Status status = CheckValuePointers(table); !status.ok()) {
      checked.damage = verdict_.damage.size();
      verdict_.damage.push_back({path, std::move(status), {source.uri()}});
    }
  }

  void AddFile(Source& source, const StoredFile& file) {
    const auto [known, is_new] = checked_.try_emplace(source.FileOf(file)->path());
    if (is_new) {
      ++verdict_.files;
      verdict_.bytes += file.size;
      if (Status status = source.Verify(file); !status.ok()) {
        known->second.damage = verdict_.damage.size();
        verdict_.damage.push_back({known->first, std::move(status)});
      }
    }
    if (const auto damage = known->second.damage)
      verdict_.damage[*damage].snapshots.push_back(source.uri());
  }

  const Progress& progress_;
  Paths paths_;
  Verdict verdict_;
  std::map<std::string, Checked> checked_;  // By path.
};

}  // namespace

Result<Verdict> Verify(std::string_view uri, const Progress& progress, Paths paths) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> listed, SnapshotsInRoot(uri));
  Verifier verifier(progress, paths);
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
