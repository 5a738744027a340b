#include "base/temporary_folder.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/file_system.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

// The lock is on a file, because NFS locks exclusively only what is open for writing. The file gets
// this name once it is locked, so that neither a folder that is being made nor one of the user's
// own is swept.
constexpr std::string_view kLockFile = ".weir-scratch";

bool IsContent(const char* path, const FTW& place) {
  return place.level > 1 || (place.level == 1 && path + place.base != kLockFile);
}

// It allocates nothing with `new`, as a destructor calls it. The standard library's walk would
// abort where memory is short.
void Remove(const std::string& folder) {
  static constexpr auto kRemove = [](const char* path, const struct stat*, int type, FTW*) {
    unlinkat(AT_FDCWD, path, type == FTW_DP ? AT_REMOVEDIR : 0);
    return 0;
  };
  const auto walk = [&](auto visit) {
    return nftw(folder.c_str(), visit, 1, FTW_DEPTH | FTW_PHYS);
  };
  if (rmdir(folder.c_str()) == 0) return;  // It needs no descriptor.
  walk([](const char* path, const struct stat* facts, int type, FTW* place) {
    return IsContent(path, *place) ? kRemove(path, facts, type, place) : 0;
  });
  // A network file system keeps files that are open. The lock file then stays too, for a later
  // sweep.
  const auto stop_at_content = [](const char* path, const struct stat*, int, FTW* place) {
    return IsContent(path, *place) ? 1 : 0;
  };
  if (walk(stop_at_content) == 0) walk(kRemove);
}

enum class Use { kInUse, kAbandoned, kUnknown };

// Asks for a shared lock, so that one who looks does not take another who looks for the owner.
Use UseOf(const fs::path& folder) {
  const int lock = open((folder / kLockFile).c_str(), O_RDONLY | O_CLOEXEC);
  if (lock < 0) return Use::kUnknown;
  const absl::Cleanup release = [&] { close(lock); };
  if (flock(lock, LOCK_SH | LOCK_NB) == 0) return Use::kAbandoned;
  return errno == EWOULDBLOCK || errno == EACCES ? Use::kInUse : Use::kUnknown;  // SMB says EACCES.
}

}  // namespace

Result<std::unique_ptr<TemporaryFolder>> TemporaryFolder::Create(const std::string& parent,
                                                                 std::string_view prefix) {
  std::string path = fmt::format("{}/{}XXXXXX", parent, prefix);
  if (mkdtemp(path.data()) == nullptr) return SystemError("make a working folder in", parent);
  std::unique_ptr<TemporaryFolder> folder(new TemporaryFolder(path));

  const std::string named = fmt::format("{}/{}", path, kLockFile);
  const std::string unnamed = named + ".new";
  folder->lock_ = open(unnamed.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (folder->lock_ < 0) return SystemError("create", unnamed);
  if (TEMP_FAILURE_RETRY(flock(folder->lock_, LOCK_EX)) != 0) {
    if (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP) return folder;
    return SystemError("lock", unnamed);
  }
  if (std::rename(unnamed.c_str(), named.c_str()) != 0) return SystemError("create", named);
  return folder;
}

TemporaryFolder::~TemporaryFolder() {
  if (lock_ >= 0) close(lock_);
  Remove(path_);
}

std::vector<std::string> TemporaryFolder::Sweep(std::string_view prefix) const {
  // A mount may map users, so this folder tells who we are there.
  struct stat own{};
  if (stat(path_.c_str(), &own) != 0) return {};
  const fs::path parent = fs::path(path_).parent_path();
  const Result<std::vector<DirectoryEntry>> entries = FileSystem::Posix().ListDirectory(parent);
  if (!entries.ok()) return {};
  std::vector<std::string> in_use;
  for (const DirectoryEntry& entry : *entries) {
    const std::string& name = entry.name;
    const fs::path other = parent / name;
    struct stat facts{};
    if (!name.starts_with(prefix) || other == path_ || lstat(other.c_str(), &facts) != 0 ||
        !S_ISDIR(facts.st_mode) || facts.st_uid != own.st_uid) {
      continue;
    }
    const Use use = UseOf(other);
    if (use == Use::kAbandoned) Remove(other);
    if (use == Use::kInUse) in_use.push_back(name);
  }
  return in_use;
}

}  // namespace weir
