#include "tools/inspect/rewrite/flink/savepoint_folder.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "snapshot/object_store/object_name.h"
#include "tools/inspect/flink/metadata.h"

namespace weir::rewrite {

using flink::StreamHandle;

namespace {

// See NewName().
bool IsOurs(std::string_view name) {
  const std::size_t dash = name.find_first_not_of("0123456789");
  return dash > 0 && dash < name.size() && name[dash] == '-' &&
         ContentHash::FromHex(name.substr(dash + 1));
}

}  // namespace

Status SavepointFolder::Output::Spill(std::size_t at_least) {
  if (buffer_.size() < at_least) return {};
  WEIR_RETURN_IF_ERROR(file_->WriteAt(written_, buffer_));
  hasher_.Add(buffer_);
  written_ += buffer_.size();
  buffer_.clear();
  return {};
}

Result<std::unique_ptr<SavepointFolder>> SavepointFolder::Create(const std::string& uri,
                                                                 query::Scratch scratch) {
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ObjectStore> store, OpenObjectStore(uri));
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> present, store->List(""));
  if (!present.empty()) {
    return Error(StatusCode::kAlreadyExists,
                 "{} already has {}, and a savepoint needs a folder of its own{}",
                 Quote(store->uri()), Quote(present.front().name),
                 std::ranges::all_of(present, IsOurs, &ObjectInfo::name)
                     ? ". It has only what an interrupted run leaves, which is safe to delete"
                     : "");
  }
  return std::unique_ptr<SavepointFolder>(
      new SavepointFolder(std::move(store), std::move(scratch)));
}

SavepointFolder::~SavepointFolder() {
  // A Publish() that failed may have taken effect, or have lost to one with the same files.
  if (store_->ReadRange(flink::kMetadataName, 0, 1).status().code() != StatusCode::kNotFound)
    return;
  for (const std::string& name : names_) {
    if (!store_->Delete(name).ok()) return;
  }
}

Result<std::unique_ptr<SavepointFolder::Output>> SavepointFolder::NewFile() const {
  std::unique_ptr<Output> out(new Output());
  out->place_ = scratch_.directory->NewFile(".stream");
  WEIR_ASSIGN_OR_RETURN(out->file_, FileSystem::Posix().CreateFile(out->place_->path()));
  return out;
}

// Flink would take the operator state of two subtasks for one, if it were in the same file.
const std::string& SavepointFolder::NewName(const ContentHash& hash) {
  return names_.emplace_back(fmt::format("{}-{}", names_.size(), hash.ToHex()));
}

Result<StreamHandle> SavepointFolder::Add(const LocalFile& file) {
  const std::string& name = NewName(file.hash);
  WEIR_RETURN_IF_ERROR(store_->Upload(file, name));
  bytes_ += file.size;
  return StreamHandle{.path = name, .size = file.size};
}

Result<StreamHandle> SavepointFolder::Add(Output& file) {
  WEIR_RETURN_IF_ERROR(file.Spill(1));
  return Add(LocalFile{file.place_->path(), file.size(), file.hasher_.Digest()});
}

Result<StreamHandle> SavepointFolder::AddBytes(std::string bytes) {
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<Output> file, NewFile());
  file->buffer() = std::move(bytes);
  return Add(*file);
}

Result<StreamHandle> SavepointFolder::Link(const flink::Directory& from,
                                           const StreamHandle& stream) {
  flink::Place place = {from.store, stream.path};
  if (stream.absolute) {
    WEIR_ASSIGN_OR_RETURN(place, from.job->Find(stream.path));
  }
  const Status impossible = {StatusCode::kIncompatible, "it is no file of this machine"};
  const std::optional<std::string> source = place.store->LocalPath(place.name);
  if (!source || stream.merged || !store_->LocalPath(flink::kMetadataName)) return impossible;
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<File> file, FileSystem::Posix().OpenFile(*source));
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
  if (size != stream.size) return impossible;
  WEIR_RETURN_IF_ERROR(file->Sync());
  if (FileSystem::Posix().CreateDirectory(uri()).ok()) {
    WEIR_RETURN_IF_ERROR(
        FileSystem::Posix().SyncDirectory(std::filesystem::path(uri()).parent_path()));
  }
  const std::string& name = NewName(ContentHash::Of(NewWriteId()));
  WEIR_RETURN_IF_ERROR(FileSystem::Posix().Link(*source, store_->LocalPath(name).value_or("")));
  bytes_ += size;
  return StreamHandle{.path = name, .size = size};
}

Result<StreamHandle> SavepointFolder::AddCopy(const flink::Directory& from,
                                              const StreamHandle& stream) {
  // Links fail for many reasons. If one of them matters, the copy meets it too.
  if (Result<StreamHandle> linked = Link(from, stream); linked.ok()) return linked;
  constexpr std::uint64_t kStep = 1 << 20;
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<Output> file, NewFile());
  flink::Input in(from, stream);
  while (in.ok() && in.remaining() > 0) {
    in.Read(std::min(in.remaining(), kStep), file->buffer());
    WEIR_RETURN_IF_ERROR(file->Spill(1));
  }
  WEIR_RETURN_IF_ERROR(in.status());
  return Add(*file);
}

Status SavepointFolder::Publish(std::string_view metadata) {
  bytes_ += metadata.size();
  return store_->Create(flink::kMetadataName, metadata);
}

}  // namespace weir::rewrite
