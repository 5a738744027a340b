#include "store/work_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "base/hash.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

// A folder is named "weir-<16 hex digits for the name>-<6 random characters>".
constexpr std::string_view kFolderPrefix = "weir-";
constexpr std::size_t kFolderNameBytes = kFolderPrefix.size() + 16 + 1 + 6;
constexpr std::string_view kNameLockFile = "/weir-instance.lock";

class WorkFile final : public FileSource {
 public:
  WorkFile(std::shared_ptr<WorkDirectory> directory, std::string path)
      : directory_(std::move(directory)), path_(std::move(path)) {}
  // A file that cannot be removed now goes with its folder.
  ~WorkFile() override { std::ignore = directory_->file_system().RemoveFile(path_); }

  Result<std::unique_ptr<File>> Open() const override {
    return directory_->file_system().OpenFile(path_);
  }
  const std::string& path() const override { return path_; }

 private:
  std::shared_ptr<WorkDirectory> directory_;
  std::string path_;
};

}  // namespace

class WorkDirectory::Lock {
 public:
  // Null if another holds it and `mode` has LOCK_NB.
  static Result<std::unique_ptr<Lock>> Take(const std::string& path, int mode, int open_flags = 0) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | open_flags, 0666);
    if (descriptor < 0) return SystemError("open", path);
    auto lock = std::make_unique<Lock>(descriptor);
    while (flock(descriptor, mode) != 0) {
      if (errno == EWOULDBLOCK) return std::unique_ptr<Lock>();
      if (errno != EINTR) return SystemError("lock", path);
    }
    return lock;
  }

  explicit Lock(int descriptor) : descriptor_(descriptor) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    flock(descriptor_, LOCK_UN);  // A child between fork and exec may share the descriptor.
    close(descriptor_);
  }

 private:
  int descriptor_;
};

Result<std::shared_ptr<WorkDirectory>> WorkDirectory::Create(const std::string& root,
                                                             std::string_view name,
                                                             FileSystem& file_system) {
  std::error_code error;
  const std::string absolute = fs::absolute(root, error).string();
  if (!error) fs::create_directories(absolute, error);
  if (error) {
    return Error(StatusCode::kIoError, "cannot make the working directory '{}': {}",
                 Printable(root), error.message());
  }

  // Each takes its locks before it looks at others, so of two with one name, one at least sees
  // both.
  const std::string prefix = fmt::format("{}{:016x}-", kFolderPrefix, Hash64(name));
  std::string own = absolute + "/" + prefix + "XXXXXX";
  if (mkdtemp(own.data()) == nullptr) return SystemError("make a folder in", root);
  std::shared_ptr<WorkDirectory> directory(new WorkDirectory(own, file_system));
  WEIR_ASSIGN_OR_RETURN(directory->folder_lock_, Lock::Take(own, LOCK_EX));
  WEIR_ASSIGN_OR_RETURN(directory->name_lock_,
                        Lock::Take(own + std::string(kNameLockFile), LOCK_EX, O_CREAT));

  std::vector<std::string> abandoned;
  for (fs::directory_iterator entry(absolute, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string folder = entry->path().filename().string();
    if (!folder.starts_with(kFolderPrefix) || folder.size() != kFolderNameBytes ||
        own.ends_with(folder)) {
      continue;
    }
    const std::string path = entry->path().string();
    const auto name_lock = Lock::Take(path + std::string(kNameLockFile), LOCK_SH | LOCK_NB);
    if (!name_lock.ok()) continue;  // Not ours, or just coming or going.
    if (*name_lock == nullptr && folder.starts_with(prefix)) {
      return Error(StatusCode::kAlreadyExists, "{} is already open in '{}'", name, Printable(root));
    }
    const auto folder_lock = Lock::Take(path, LOCK_EX | LOCK_NB);
    if (folder_lock.ok() && *folder_lock != nullptr) abandoned.push_back(path);
  }
  for (const std::string& path : abandoned) fs::remove_all(path, error);
  return directory;
}

WorkDirectory::WorkDirectory(std::string path, FileSystem& file_system)
    : path_(std::move(path)), file_system_(file_system) {}

WorkDirectory::~WorkDirectory() {
  std::error_code left_for_the_next_opener;
  fs::remove_all(path_, left_for_the_next_opener);
}

std::shared_ptr<const FileSource> WorkDirectory::NewFile(std::string_view extension) {
  return std::make_shared<WorkFile>(shared_from_this(),
                                    fmt::format("{}/{:06}{}", path_, ++files_made_, extension));
}

void WorkDirectory::ReleaseName() { name_lock_.reset(); }

}  // namespace weir
