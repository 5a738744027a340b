#include "snapshot/object_store/object_store.h"

#include <algorithm>
#include <tuple>

#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/object_name.h"

namespace weir {
namespace {

Status CheckCall(std::string_view name, const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckObjectName(name));
  return CheckCancelled(cancel);
}

// Drops what other programs left under names that no other call would accept.
template <typename Entry>
void DropForeignNames(std::vector<Entry>& entries) {
  std::erase_if(entries, [](const Entry& entry) { return !CheckObjectName(entry.name).ok(); });
}

}  // namespace

Result<std::string> ObjectStore::Read(std::string_view name, std::uint64_t max_bytes,
                                      const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoRead(name, max_bytes, cancel);
}

Result<std::string> ObjectStore::ReadRange(std::string_view name, std::uint64_t offset,
                                           std::uint64_t length, const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoReadRange(name, offset, length, cancel);
}

Result<std::size_t> ObjectStore::ReadInto(std::string_view name, std::uint64_t offset,
                                          std::span<char> out, const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoReadInto(name, offset, out, cancel);
}

Status ObjectStore::Download(std::string_view name, const std::string& local_path,
                             const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoDownload(name, local_path, cancel);
}

Status ObjectStore::Upload(const LocalFile& file, std::string_view name,
                           const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoUpload(file, name, cancel);
}

Status ObjectStore::Create(std::string_view name, std::string_view bytes,
                           const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoCreate(name, bytes, cancel);
}

Status ObjectStore::CreateOwn(std::string_view name, std::string_view bytes,
                              const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoCreateOwn(name, bytes, cancel);
}

Status ObjectStore::Delete(std::string_view name, const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(name, cancel));
  return DoDelete(name, cancel);
}

Result<std::vector<ObjectInfo>> ObjectStore::List(std::string_view prefix,
                                                  const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckObjectPrefix(prefix));
  WEIR_ASSIGN_OR_RETURN(std::vector<ObjectInfo> objects, DoList(prefix, cancel));
  DropForeignNames(objects);
  std::ranges::sort(objects, {}, &ObjectInfo::name);
  return objects;
}

Result<std::vector<UnfinishedUpload>> ObjectStore::ListUnfinished(std::string_view prefix,
                                                                  const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckObjectPrefix(prefix));
  WEIR_ASSIGN_OR_RETURN(std::vector<UnfinishedUpload> uploads, DoListUnfinished(prefix, cancel));
  DropForeignNames(uploads);
  std::ranges::sort(uploads, {}, [](const auto& entry) { return std::tie(entry.name, entry.id); });
  return uploads;
}

Status ObjectStore::RemoveUnfinished(const UnfinishedUpload& upload,
                                     const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCall(upload.name, cancel));
  if (upload.id.empty()) return {StatusCode::kInvalidArgument, "the upload has no id"};
  return DoRemoveUnfinished(upload, cancel);
}

std::optional<std::string> ObjectStore::LocalPath(std::string_view name) const {
  if (!CheckObjectName(name).ok()) return std::nullopt;
  return DoLocalPath(name);
}

}  // namespace weir
