#include "tools/inspect/flink/job_folders.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/error.h"

namespace weir::flink {
namespace {

namespace fs = std::filesystem;

std::string ParentOf(std::string_view uri) {
  while (uri.ends_with('/')) uri.remove_suffix(1);
  if (uri.find("://") != std::string_view::npos) return std::string(uri.substr(0, uri.rfind('/')));
  std::error_code error;
  const fs::path real = fs::canonical(uri, error);
  return (error ? fs::path(uri) : real).parent_path();
}

// Merged files lie one folder deeper than the others.
std::optional<fs::path> JobFolderOf(const fs::path& file) {
  for (const fs::path& folder : {file.parent_path(), file.parent_path().parent_path()}) {
    if (folder.filename() == "shared" || folder.filename() == "taskowned") {
      return folder.parent_path();
    }
  }
  return std::nullopt;
}

}  // namespace

std::string Respelled(std::string uri) {
  if (uri.starts_with("s3a:") || uri.starts_with("s3p:")) return uri.erase(2, 1);
  if (!uri.starts_with("file:/")) return uri;
  return uri.substr(std::min(uri.find_first_not_of('/', 5), uri.size()) - 1);
}

Result<Place> JobFolders::Find(const std::string& uri) {
  if (const auto known = found_.find(uri); known != found_.end()) return known->second;
  Result<Place> place = FindNearby(uri);
  if (follows_ && !(place.ok() && place->exists)) {
    const std::string recorded = Respelled(uri);
    const std::size_t slash = recorded.rfind('/');
    place = LookIn(recorded.substr(0, slash), recorded.substr(slash + 1));
  }
  if (place.ok()) found_[uri] = *place;
  return place;
}

Result<Place> JobFolders::FindNearby(const std::string& uri) {
  const std::optional<fs::path> job = JobFolderOf(uri);
  if (!job) {
    return Error(StatusCode::kIncompatible,
                 "the file {} lies outside any job's folder; to read it there, add --follow-paths",
                 Quote(uri));
  }
  const fs::path name = fs::path(uri).lexically_relative(*job);
  const std::string own_job = ParentOf(checkpoint_);
  WEIR_ASSIGN_OR_RETURN(Place beside, LookIn(own_job, name));
  if (beside.exists) return beside;
  const Result<Place> claimed = LookIn(ParentOf(own_job), job->filename() / name);
  return claimed.ok() && claimed->exists ? *claimed : beside;
}

Result<Place> JobFolders::LookIn(const std::string& folder, const std::string& name) {
  WEIR_ASSIGN_OR_RETURN(ObjectStore* const store, StoreAt(folder));
  const Status found = store->ReadRange(name, 0, 1).status();
  if (found.code() != StatusCode::kNotFound) WEIR_RETURN_IF_ERROR(found);
  return Place{store, name, found.ok()};
}

Result<ObjectStore*> JobFolders::StoreAt(const std::string& uri) {
  std::unique_ptr<ObjectStore>& store = stores_[uri];
  if (!store) {
    WEIR_ASSIGN_OR_RETURN(store, OpenObjectStore(uri));
  }
  return store.get();
}

}  // namespace weir::flink
