#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "snapshot/repository/hold.h"
#include "weir/remote_files.h"

namespace weir {

// The files of one snapshot, for backends that read them in place.
class FilesInRoot final : public RemoteFiles {
 public:
  // Those that are not among the `known` are the snapshot's own uploads.
  FilesInRoot(std::shared_ptr<Root> root, SnapshotId id, DataObjects known,
              std::shared_ptr<Hold> hold = nullptr);

  Status Read(std::string_view id, std::uint64_t offset, std::span<char> out,
              const std::stop_token& cancel) override;
  std::string PlaceOf(std::string_view id) const override;

 private:
  std::string ObjectOf(std::string_view id) const;

  const std::shared_ptr<Root> root_;
  const SnapshotId id_;
  const DataObjects known_;
  const std::shared_ptr<Hold> hold_;
};

}  // namespace weir
