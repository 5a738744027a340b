#include "base/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <tuple>

#include "base/error.h"

namespace weir {
namespace {

Status Check(long outcome, std::string_view action, const std::string& path) {
  return outcome >= 0 ? Status() : SystemError(action, path);
}

// For calls that look a path up: nothing exists below a regular file.
Status CheckLookup(long outcome, std::string_view action, const std::string& path) {
  if (outcome < 0 && errno == ENOTDIR) errno = ENOENT;
  return Check(outcome, action, path);
}

auto Uninterrupted(auto system_call) {
  while (true) {
    const auto outcome = system_call();
    if (outcome >= 0 || errno != EINTR) return outcome;
  }
}

int Open(const std::string& path, int flags) {
  return Uninterrupted([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); });
}

// An NFS client remembers that a name was missing, for up to a minute after another machine has
// made it. Opening the directory above makes it ask the server.
int OpenExisting(const std::string& path, int flags) {
  const int descriptor = Open(path, flags);
  if (descriptor >= 0 || errno != ENOENT) return descriptor;
  const std::filesystem::path missing = path;
  if (missing.has_parent_path()) {
    const int parent = OpenExisting(missing.parent_path(), O_RDONLY | O_DIRECTORY);
    if (parent < 0 && errno == ENOENT) return parent;
    if (parent >= 0) close(parent);
  }
  return Open(path, flags);
}

// How file systems say that they lack a feature.
bool IsUnsupported(int error) { return error == EINVAL || error == ENOSYS || error == EOPNOTSUPP; }

bool IsSameFile(const std::string& one, const std::string& other) {
  std::error_code either_is_missing;
  return std::filesystem::equivalent(one, other, either_is_missing);
}

// Like linkat(). NFS repeats a request whose reply is lost, and then trips over its own link.
int MakeLink(const std::string& from, const std::string& to) {
  const bool was_linked = IsSameFile(from, to);
  const int outcome = linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW);
  if (outcome == 0 || errno != EEXIST) return outcome;
  if (!was_linked && IsSameFile(from, to)) return 0;
  errno = EEXIST;
  return outcome;
}

class PosixFile final : public File {
 public:
  PosixFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  ~PosixFile() override { close(descriptor_); }
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;

  Result<std::uint64_t> Size() override {
    struct stat facts{};
    WEIR_RETURN_IF_ERROR(Check(fstat(descriptor_, &facts), "examine", path_));
    return static_cast<std::uint64_t>(facts.st_size);
  }

  Status ReadAt(std::uint64_t offset, std::span<char> out) override {
    while (!out.empty()) {
      const ssize_t count = Uninterrupted(
          [&] { return pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset)); });
      WEIR_RETURN_IF_ERROR(Check(count, "read", path_));
      if (count == 0) {
        return Error(StatusCode::kIoError, "'{}' shrank while it was read", Printable(path_));
      }
      out = out.subspan(count);
      offset += count;
    }
    return {};
  }

  void WillRead(std::uint64_t offset, std::uint64_t size) override {
    posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size),
                  POSIX_FADV_WILLNEED);
  }

  Status WriteAt(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = Uninterrupted([&] {
        return pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      });
      WEIR_RETURN_IF_ERROR(Check(count, "write", path_));
      bytes.remove_prefix(count);
      offset += count;
    }
    return {};
  }

  Status Sync() override {
    return Check(Uninterrupted([&] { return fsync(descriptor_); }), "sync", path_);
  }

 private:
  int descriptor_;
  std::string path_;
};

// Appends the entry if it is of a kind that is listed and has not vanished meanwhile.
Status AppendEntry(const std::string& directory, const std::string& name,
                   std::vector<DirectoryEntry>& entries) {
  const std::string path = directory + "/" + name;
  struct stat facts{};
  int outcome = lstat(path.c_str(), &facts);
  const bool is_directory = outcome == 0 && S_ISDIR(facts.st_mode);
  if (outcome == 0 && S_ISLNK(facts.st_mode)) outcome = stat(path.c_str(), &facts);
  if (outcome != 0) return errno == ENOENT ? Status() : SystemError("examine", path);
  if (!is_directory && !S_ISREG(facts.st_mode)) return {};
  const auto modified = std::chrono::system_clock::from_time_t(facts.st_mtim.tv_sec) +
                        std::chrono::microseconds(facts.st_mtim.tv_nsec / 1000);
  entries.push_back({name, is_directory, static_cast<std::uint64_t>(facts.st_size), modified});
  return {};
}

class PosixFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<File>> OpenFile(const std::string& path) override {
    const int descriptor = OpenExisting(path, O_RDONLY | O_NONBLOCK);  // A pipe must not block us.
    WEIR_RETURN_IF_ERROR(CheckLookup(descriptor, "open", path));
    auto file = std::make_unique<PosixFile>(descriptor, path);
    struct stat facts{};
    WEIR_RETURN_IF_ERROR(Check(fstat(descriptor, &facts), "examine", path));
    if (!S_ISREG(facts.st_mode)) {
      return Error(StatusCode::kNotFound, "'{}' is not a file", Printable(path));
    }
    return file;
  }

  Result<std::unique_ptr<File>> CreateFile(const std::string& path) override {
    const int descriptor = Open(path, O_WRONLY | O_CREAT | O_EXCL);
    WEIR_RETURN_IF_ERROR(Check(descriptor, "create", path));
    return std::make_unique<PosixFile>(descriptor, path);
  }

  Result<std::unique_ptr<File>> OpenFileForWriting(const std::string& path) override {
    const int descriptor = Open(path, O_WRONLY);
    WEIR_RETURN_IF_ERROR(Check(descriptor, "open", path));
    return std::make_unique<PosixFile>(descriptor, path);
  }

  Status RemoveFile(const std::string& path) override {
    const int outcome = unlink(path.c_str());
    if (outcome < 0 && errno == EISDIR) errno = ENOENT;
    return CheckLookup(outcome, "remove", path);
  }

  Status Link(const std::string& from, const std::string& to) override {
    return Check(MakeLink(from, to), "create", to);
  }

  Status Rename(const std::string& from, const std::string& to) override {
    return Check(std::rename(from.c_str(), to.c_str()), "create", to);
  }

  // Some file systems lack this kind of rename (NFS), and others hard links (exFAT).
  Status RenameIfAbsent(const std::string& from, const std::string& to) override {
    constexpr unsigned kNoReplace = 1;  // Older C libraries have neither the flag nor the call.
    const long outcome =
        syscall(SYS_renameat2, AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), kNoReplace);
    if (outcome == 0 || !IsUnsupported(errno)) return Check(outcome, "create", to);
    if (MakeLink(from, to) != 0) {
      if (errno != EPERM && !IsUnsupported(errno)) return SystemError("create", to);
      return Error(StatusCode::kIncompatible,
                   "cannot create '{}': the file system has neither hard links nor a rename that "
                   "keeps an existing file, so two writers could both publish; use another, or "
                   "s3:// for a bucket",
                   Printable(to));
    }
    std::ignore = RemoveFile(from);  // If it stays, it is collected as an unfinished upload.
    return {};
  }

  Status CreateDirectory(const std::string& path) override {
    return Check(mkdir(path.c_str(), 0777), "create the directory", path);
  }

  Status RemoveEmptyDirectory(const std::string& path) override {
    return Check(rmdir(path.c_str()), "remove the directory", path);
  }

  Status SyncDirectory(const std::string& path) override {
    const int descriptor = Open(path, O_RDONLY | O_DIRECTORY);
    WEIR_RETURN_IF_ERROR(CheckLookup(descriptor, "open the directory", path));
    const PosixFile directory(descriptor, path);
    const int outcome = Uninterrupted([&] { return fsync(descriptor); });
    // Some network and FUSE mounts have no such sync, and leave it to their server.
    return outcome < 0 && IsUnsupported(errno) ? Status() : Check(outcome, "sync", path);
  }

  bool IsWritable(const std::string& path) override { return access(path.c_str(), W_OK) == 0; }

  Result<std::vector<DirectoryEntry>> ListDirectory(const std::string& path) override {
    const int descriptor = OpenExisting(path, O_RDONLY | O_DIRECTORY);
    WEIR_RETURN_IF_ERROR(CheckLookup(descriptor, "list", path));
    const auto close_directory = [](DIR* directory) { closedir(directory); };
    const std::unique_ptr<DIR, decltype(close_directory)> directory(fdopendir(descriptor));
    if (!directory) {
      const PosixFile unlisted(descriptor, path);
      return SystemError("list", path);
    }
    std::vector<DirectoryEntry> entries;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(directory.get());
      if (entry == nullptr && errno != 0) return SystemError("list", path);
      if (entry == nullptr) return entries;
      const std::string name = entry->d_name;
      if (name != "." && name != "..") WEIR_RETURN_IF_ERROR(AppendEntry(path, name, entries));
    }
  }
};

}  // namespace

FileSystem& FileSystem::Posix() {
  // Never destroyed, because uploads may still run while the process exits.
  static FileSystem& posix = *new PosixFileSystem;
  return posix;
}

Status FillNewFile(FileSystem& file_system, const std::string& path,
                   FunctionRef<Status(File&)> fill) {
  Result<std::unique_ptr<File>> file = file_system.CreateFile(path);
  if (file.status().code() == StatusCode::kNotFound) {
    return {StatusCode::kIoError, std::string(file.status().message())};
  }
  WEIR_RETURN_IF_ERROR(file.status());
  Status filled = fill(**file);
  file->reset();  // A network file system keeps a file that is open.
  if (!filled.ok()) std::ignore = file_system.RemoveFile(path);
  return filled;
}

}  // namespace weir
