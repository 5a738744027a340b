#pragma once

#include <map>
#include <memory>
#include <string>

#include "snapshot/object_store/object_store.h"

namespace weir::flink {

struct Place {
  ObjectStore* store = nullptr;
  std::string name;
  bool exists = true;
};

// One of Flink's URIs as the tool would name the place. Flink has three schemes for S3.
std::string Respelled(std::string uri);

// Finds the files that a checkpoint names by absolute URIs, such as JOB/shared/NAME. A file is
// beside the checkpoint, or in the neighbouring folder of a job whose checkpoint was claimed. The
// URIs are opened only if the user asks: the job's folder may have moved, and a checkpoint must not
// lead the tool to any other place.
class JobFolders {
 public:
  explicit JobFolders(std::string checkpoint_uri) : checkpoint_(std::move(checkpoint_uri)) {}

  void FollowRecordedUris() { follows_ = true; }
  bool follows_recorded_uris() const { return follows_; }

  // A file that is in neither is missing from the first. The store lives as long as this.
  Result<Place> Find(const std::string& uri);

 private:
  Result<Place> FindNearby(const std::string& uri);
  Result<Place> LookIn(const std::string& folder, const std::string& name);
  Result<ObjectStore*> StoreAt(const std::string& uri);

  std::string checkpoint_;
  bool follows_ = false;
  std::map<std::string, std::unique_ptr<ObjectStore>> stores_;
  std::map<std::string, Place> found_;
};

}  // namespace weir::flink
