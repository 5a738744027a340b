#include "tools/job/scratch_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace weir::tool {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "weir-run-";
// A run holds the lock on this file. It gets its name once it is locked, so that neither a folder
// that is being made nor one of the user's own is swept.
constexpr const char* kLockFile = ".weir-scratch";

void RemoveAbandoned(const fs::path& parent) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; !error && entry != end;
       entry.increment(error)) {
    struct stat folder = {};
    if (!entry->path().filename().string().starts_with(kPrefix) ||
        lstat(entry->path().c_str(), &folder) != 0 || !S_ISDIR(folder.st_mode) ||
        folder.st_uid != geteuid()) {
      continue;
    }
    const int lock = open((entry->path() / kLockFile).c_str(), O_RDWR | O_CLOEXEC);
    if (lock < 0) continue;
    std::error_code left_for_the_next_run;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry->path(), left_for_the_next_run);
    close(lock);
  }
}

std::string TemporaryDirectory() {
  const char* const named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

}  // namespace

Result<std::unique_ptr<ScratchDirectory>> ScratchDirectory::Create(
    const std::optional<std::string>& parent) {
  const std::string root = parent.value_or(TemporaryDirectory());
  std::error_code reported_below;
  fs::create_directories(root, reported_below);
  RemoveAbandoned(root);

  std::string path = fmt::format("{}/{}XXXXXX", root, kPrefix);
  if (mkdtemp(path.data()) == nullptr) return SystemError("make a working folder in", root);
  std::unique_ptr<ScratchDirectory> directory(new ScratchDirectory(path));
  const std::string lock = path + "/" + kLockFile;
  const std::string unnamed = lock + ".new";
  directory->lock_ = open(unnamed.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (directory->lock_ < 0 || flock(directory->lock_, LOCK_EX) != 0 ||
      std::rename(unnamed.c_str(), lock.c_str()) != 0) {
    return SystemError("lock", path);
  }
  return directory;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code left_for_the_next_run;
  fs::remove_all(path_, left_for_the_next_run);
  if (lock_ >= 0) close(lock_);
}

}  // namespace weir::tool
