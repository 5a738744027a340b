#include "snapshot/object_store/directory_store.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <functional>
#include <tuple>

#include "base/error.h"
#include "base/file_system.h"
#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/checked_range.h"
#include "snapshot/object_store/object_name.h"

namespace weir {
namespace {

constexpr std::uint64_t kCopyBytes = 256 << 10;

// REQUIRES: the path is absolute.
std::string ParentOf(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

Status Tolerating(StatusCode code, Status status) {
  return status.code() == code ? Status() : std::move(status);
}

Result<std::string> ReadBytes(File& file, std::uint64_t offset, std::uint64_t length) {
  std::string bytes(length, '\0');
  WEIR_RETURN_IF_ERROR(file.ReadAt(offset, bytes));
  return bytes;
}

Status Copy(File& from, File& to, const std::stop_token& cancel) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, from.Size());
  std::string buffer;
  for (std::uint64_t offset = 0; offset < size; offset += buffer.size()) {
    WEIR_RETURN_IF_ERROR(CheckCancelled(cancel));
    buffer.resize(std::min(kCopyBytes, size - offset));
    WEIR_RETURN_IF_ERROR(from.ReadAt(offset, buffer));
    WEIR_RETURN_IF_ERROR(to.WriteAt(offset, buffer));
  }
  return {};
}

// An object is written as "<name>.<id>.weir-upload", synced, read back, and only then given its
// name.
std::string TemporaryName(std::string_view name, std::string_view id) {
  return fmt::format("{}.{}{}", name, id, kUploadSuffix);
}

std::optional<UnfinishedUpload> AsUpload(const ObjectInfo& file) {
  std::string_view stem = file.name;
  if (!stem.ends_with(kUploadSuffix)) return std::nullopt;
  stem.remove_suffix(kUploadSuffix.size());
  const std::size_t dot = stem.find_last_of("./");
  if (dot == std::string_view::npos || stem[dot] != '.' || stem.ends_with('.')) return std::nullopt;
  return UnfinishedUpload{std::string(stem.substr(0, dot)), std::string(stem.substr(dot + 1)),
                          file.modified};
}

class DirectoryStore final : public ObjectStore {
 public:
  DirectoryStore(std::string root, FileSystem& file_system, bool links_files)
      : ObjectStore(std::move(root)), file_system_(file_system), links_files_(links_files) {}

 private:
  enum class IfTaken { kReplace, kFail };

  Result<std::string> DoRead(std::string_view name, std::uint64_t max_bytes,
                             const std::stop_token&) override {
    WEIR_ASSIGN_OR_RETURN(const auto file, file_system_.OpenFile(PathOf(name)));
    WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
    if (size > max_bytes) {
      return Error(StatusCode::kLimitExceeded, "'{}' is larger than the limit of {} bytes",
                   Printable(PathOf(name)), max_bytes);
    }
    return ReadBytes(*file, 0, size);
  }

  Result<std::string> DoReadRange(std::string_view name, std::uint64_t offset, std::uint64_t length,
                                  const std::stop_token&) override {
    WEIR_ASSIGN_OR_RETURN(const auto file, file_system_.OpenFile(PathOf(name)));
    WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
    return ReadBytes(*file, offset, std::min(length, size - std::min(offset, size)));
  }

  Result<std::size_t> DoReadInto(std::string_view name, std::uint64_t offset, std::span<char> out,
                                 const std::stop_token&) override {
    WEIR_ASSIGN_OR_RETURN(const auto file, file_system_.OpenFile(PathOf(name)));
    WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
    out = out.first(std::min<std::uint64_t>(out.size(), size - std::min(offset, size)));
    if (!out.empty()) WEIR_RETURN_IF_ERROR(file->ReadAt(offset, out));
    return out.size();
  }

  Status DoDownload(std::string_view name, const std::string& local_path,
                    const std::stop_token& cancel) override {
    if (file_system_.Link(PathOf(name), local_path).ok()) return {};
    // Links fail for many reasons. If one of them matters, the copy meets it too.
    WEIR_ASSIGN_OR_RETURN(const auto object, file_system_.OpenFile(PathOf(name)));
    return FillNewFile(file_system_, local_path,
                       [&](File& local) { return Copy(*object, local, cancel); });
  }

  Status DoUpload(const LocalFile& local, std::string_view name,
                  const std::stop_token& cancel) override {
    if (links_files_ && Link(local, PathOf(name), cancel).ok()) return {};
    WEIR_ASSIGN_OR_RETURN(CheckedRange bytes, CheckedRange::Open(file_system_, local));
    const auto copy = [&](File& file) {
      return bytes.ReadAll(std::bind_front(&File::WriteAt, &file), cancel);
    };
    return Publish({PathOf(name), local.size, local.hash}, IfTaken::kReplace, copy, cancel);
  }

  Status DoCreate(std::string_view name, std::string_view bytes,
                  const std::stop_token& cancel) override {
    const auto write = [&](File& file) { return file.WriteAt(0, bytes); };
    return Publish({PathOf(name), bytes.size(), ContentHash::Of(bytes)}, IfTaken::kFail, write,
                   cancel);
  }

  Status DoDelete(std::string_view name, const std::stop_token&) override {
    return Remove(PathOf(name));
  }

  Result<std::vector<ObjectInfo>> DoList(std::string_view prefix,
                                         const std::stop_token& cancel) override {
    // Temporary files are among these, but their names are no object's, and so are dropped.
    std::vector<ObjectInfo> files;
    std::vector<std::string> folders = {std::string(prefix.substr(0, prefix.rfind('/') + 1))};
    while (!folders.empty()) {
      WEIR_RETURN_IF_ERROR(CheckCancelled(cancel));
      const std::string folder = std::move(folders.back());
      folders.pop_back();
      const auto entries = file_system_.ListDirectory(PathOf(folder));
      if (entries.status().code() == StatusCode::kNotFound) continue;
      WEIR_RETURN_IF_ERROR(entries.status());
      for (const DirectoryEntry& entry : *entries) {
        std::string name = folder + entry.name;
        if (!name.starts_with(prefix)) continue;
        if (entry.is_directory) {
          folders.push_back(name + "/");
        } else {
          files.push_back({std::move(name), entry.size, entry.modified});
        }
      }
    }
    return files;
  }

  Result<std::vector<UnfinishedUpload>> DoListUnfinished(std::string_view prefix,
                                                         const std::stop_token& cancel) override {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, DoList(prefix, cancel));
    std::vector<UnfinishedUpload> uploads;
    for (const ObjectInfo& file : files) {
      std::optional<UnfinishedUpload> upload = AsUpload(file);
      if (upload && upload->name.starts_with(prefix)) uploads.push_back(*std::move(upload));
    }
    return uploads;
  }

  Status DoRemoveUnfinished(const UnfinishedUpload& upload, const std::stop_token&) override {
    if (upload.id.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      return Error(StatusCode::kInvalidArgument, "{} is no upload's id", Quote(upload.id));
    }
    return Remove(PathOf(TemporaryName(upload.name, upload.id)));
  }

  std::optional<std::string> DoLocalPath(std::string_view name) const override {
    return PathOf(name);
  }

  std::string PathOf(std::string_view name) const {
    return fmt::format("{}/{}", uri() == "/" ? "" : uri(), name);
  }

  Status Publish(const LocalFile& object, IfTaken if_taken, FunctionRef<Status(File&)> fill,
                 const std::stop_token& cancel) {
    const std::string& path = object.path;
    const std::string temporary = TemporaryName(path, NewWriteId());
    WEIR_ASSIGN_OR_RETURN(std::unique_ptr<File> file, CreateWithParents(temporary));
    Status status = fill(*file);
    if (status.ok()) status = file->Sync();
    file.reset();
    if (status.ok()) status = ReadBack({temporary, object.size, object.hash}, cancel);
    if (status.ok()) {
      status = if_taken == IfTaken::kReplace ? file_system_.Rename(temporary, path)
                                             : file_system_.RenameIfAbsent(temporary, path);
    }
    if (status.ok()) return SyncParents(path);
    std::ignore = Remove(temporary);  // If it stays, it is listed as unfinished.
    if (status.code() != StatusCode::kNotFound) return status;
    return Error(StatusCode::kIoError, "the upload of '{}' was removed before it ended",
                 Printable(path));
  }

  // If the cause of a failure matters, the copy that follows meets it too.
  Status Link(const LocalFile& local, const std::string& path, const std::stop_token& cancel) {
    WEIR_ASSIGN_OR_RETURN(const auto file, file_system_.OpenFile(local.path));
    WEIR_RETURN_IF_ERROR(file->Sync());
    WEIR_RETURN_IF_ERROR(ReadBack(local, cancel));
    WEIR_RETURN_IF_ERROR(CreateDirectories(ParentOf(path)));
    WEIR_RETURN_IF_ERROR(file_system_.Link(local.path, path));
    return SyncParents(path);
  }

  Status ReadBack(const LocalFile& file, const std::stop_token& cancel) {
    WEIR_ASSIGN_OR_RETURN(CheckedRange bytes, CheckedRange::Open(file_system_, file));
    return bytes.ReadAll([](std::uint64_t, std::string_view) { return Status(); }, cancel);
  }

  Result<std::unique_ptr<File>> CreateWithParents(const std::string& path) {
    // A concurrent Remove() may take a new directory away while it is still empty.
    constexpr int kAttempts = 100;
    for (int attempt = 1;; ++attempt) {
      Result<std::unique_ptr<File>> file = file_system_.CreateFile(path);
      if (file.status().code() != StatusCode::kNotFound) return file;
      if (attempt == kAttempts) {
        return Status(StatusCode::kIoError, std::string(file.status().message()));
      }
      WEIR_RETURN_IF_ERROR(Tolerating(StatusCode::kNotFound, CreateDirectories(ParentOf(path))));
    }
  }

  Status CreateDirectories(const std::string& path) {
    Status status = file_system_.CreateDirectory(path);
    if (status.code() == StatusCode::kNotFound && path != "/") {
      WEIR_RETURN_IF_ERROR(CreateDirectories(ParentOf(path)));
      status = file_system_.CreateDirectory(path);
    }
    if (status.ok() && path.size() <= uri().size()) root_is_synced_ = false;
    return Tolerating(StatusCode::kAlreadyExists, std::move(status));
  }

  // Syncs directories that were there already too: whoever made them may not have got that far.
  Status SyncParents(std::string path) {
    while (path != uri()) {
      path = ParentOf(path);
      WEIR_RETURN_IF_ERROR(Tolerating(StatusCode::kNotFound, file_system_.SyncDirectory(path)));
    }
    if (root_is_synced_) return {};
    // A directory that we cannot write to holds nothing new of ours, and may not even be readable.
    while (path != "/" && file_system_.IsWritable(ParentOf(path))) {
      path = ParentOf(path);
      WEIR_RETURN_IF_ERROR(file_system_.SyncDirectory(path));
    }
    root_is_synced_ = true;
    return {};
  }

  // Directories that become empty go too, so that they do not pile up as snapshots expire.
  Status Remove(const std::string& path) {
    WEIR_RETURN_IF_ERROR(Tolerating(StatusCode::kNotFound, file_system_.RemoveFile(path)));
    std::string directory = ParentOf(path);
    while (directory != uri() && file_system_.RemoveEmptyDirectory(directory).ok()) {
      directory = ParentOf(directory);
    }
    for (;; directory = ParentOf(directory)) {
      Status synced = file_system_.SyncDirectory(directory);
      if (synced.code() != StatusCode::kNotFound) return synced;
      if (directory == uri()) return {};
    }
  }

  FileSystem& file_system_;
  const bool links_files_;
  std::atomic<bool> root_is_synced_ = false;
};

}  // namespace

Result<std::unique_ptr<ObjectStore>> OpenDirectoryStore(std::string_view path,
                                                        FileSystem& file_system, bool links_files) {
  if (path.empty() || path.find('\0') != std::string_view::npos) {
    return Error(StatusCode::kInvalidArgument, "{} is not a path", Quote(path));
  }
  // Absolute, so that the store stays where it is if the process changes directory.
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (error) return Error(StatusCode::kIoError, "cannot find {}: {}", Quote(path), error.message());
  std::filesystem::path root = "/";
  for (const std::filesystem::path& segment : absolute.relative_path()) {
    if (!segment.empty() && segment != ".") root /= segment;
  }
  if (file_system.OpenFile(root).ok()) {
    return Error(StatusCode::kInvalidArgument, "{} is a file, not a directory", Quote(path));
  }
  return std::make_unique<DirectoryStore>(root, file_system, links_files);
}

}  // namespace weir
