#include "snapshot/repository/files_in_root.h"

#include <utility>

#include "base/error.h"
#include "snapshot/repository/layout.h"

namespace weir {

FilesInRoot::FilesInRoot(std::shared_ptr<Root> root, SnapshotId id, DataObjects known,
                         std::shared_ptr<Hold> hold)
    : root_(std::move(root)), id_(id), known_(std::move(known)), hold_(std::move(hold)) {}

std::string FilesInRoot::ObjectOf(std::string_view id) const {
  const ContentHash hash = ContentHash::FromHex(id).value_or(ContentHash());
  const auto known = known_.find(hash);
  return DataName(known != known_.end() ? known->second.uploader : id_, hash);
}

Status FilesInRoot::Read(std::string_view id, std::uint64_t offset, std::span<char> out,
                         const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const std::size_t bytes,
                        root_->store().ReadInto(ObjectOf(id), offset, out, cancel));
  if (bytes != out.size()) {
    return Error(StatusCode::kCorruption, "it is damaged: it ends before byte {}",
                 offset + out.size());
  }
  return {};
}

std::string FilesInRoot::PlaceOf(std::string_view id) const {
  return root_->store().uri() + "/" + ObjectOf(id);
}

}  // namespace weir
