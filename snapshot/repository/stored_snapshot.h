#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "backend/part.h"
#include "snapshot/repository/root.h"

namespace weir {

// What a URI stands for.
struct Location {
  std::shared_ptr<Root> root;
  std::optional<SnapshotId> snapshot;  // If the URI names one.
};

// A root is a path or s3:// URI; ROOT/snapshots/ID names one snapshot in it.
Result<Location> Locate(std::string_view uri, const RepositoryOptions& options = {},
                        const RepositorySeams& seams = {});

// A complete snapshot with its manifest read.
struct StoredSnapshot {
  // The named snapshot, or the root's newest. Fails with kNotFound if there is none. A damaged
  // newest one is an error, and no reason to go back to an older one.
  static Result<StoredSnapshot> Read(const Location& location);

  // Decodes and checks them anew at each call. They are in the order of their groups.
  Result<std::vector<Part>> Parts(std::string_view operator_id) const;

  // The name in root->store(). REQUIRES: the file is one of Parts().
  std::string ObjectOf(const ContentHash& file) const;
  // As RestoreSource::place_of.
  std::string PlaceOf(std::string_view id) const;

  // As RestoreSource::fetch: in parallel, by hard link where it can, and without verifying.
  Status Fetch(std::span<const CutFile> files, const std::stop_token& cancel = {}) const;

  // As RestoreSource::remote. Null if Fetch() is as quick, or if the root takes no hold.
  Result<std::shared_ptr<RemoteFiles>> Remote(const RestoreNeeds& needs,
                                              const std::stop_token& cancel) const;

  // Fails with kNotFound, and names the operators that there are.
  Result<const std::vector<std::string>*> Descriptions(std::string_view operator_id) const;

  std::shared_ptr<Root> root;
  SnapshotInfo info;
  Manifest manifest;

  // Instances that are restored together share one hold.
  struct InPlace {
    std::mutex mutex;
    std::weak_ptr<RemoteFiles> files;
    bool is_refused = false;
  };
  std::shared_ptr<InPlace> in_place = std::make_shared<InPlace>();
};

}  // namespace weir
