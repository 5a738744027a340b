// The instances of a process share one locked folder under each root, as a lock takes a descriptor:
//
//   <root>/weir-XXXXXX/<hash of the name>          is there while an instance holds that name
//   <root>/weir-XXXXXX/<hash of the name>-XXXXXX/  has the instance's files

#include "runtime/work_directory.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "runtime/disk/cut_ledger.h"
#include "runtime/disk/patience.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "weir-";

Result<std::shared_ptr<const TemporaryFolder>> FolderOfThisProcess(const std::string& root) {
  struct Folders {
    std::mutex mutex;
    // By process too, as a child of fork() must not use what its parent will remove.
    std::map<std::pair<pid_t, std::string>, std::weak_ptr<const TemporaryFolder>> by_root;
  };
  static Folders& folders = *new Folders;  // Backends may still open while the process exits.

  const std::lock_guard lock(folders.mutex);
  std::erase_if(folders.by_root, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const TemporaryFolder>& known = folders.by_root[{getpid(), root}];
  std::shared_ptr<const TemporaryFolder> folder = known.lock();
  // The host may have emptied the root while it still held a cut.
  if (!folder || access(folder->path().c_str(), F_OK) != 0) {
    WEIR_ASSIGN_OR_RETURN(folder, TemporaryFolder::Create(root, kFolderPrefix));
    known = folder;
  }
  return folder;
}

}  // namespace

Result<std::shared_ptr<WorkDirectory>> WorkDirectory::Create(const std::string& root,
                                                             std::string_view name,
                                                             FileSystem& file_system,
                                                             DiskOptions disk) {
  std::error_code error;
  const std::string absolute = fs::absolute(root, error).string();
  if (!error) fs::create_directories(absolute, error);
  if (error) {
    return Error(StatusCode::kIoError, "cannot make the working directory '{}': {}",
                 Printable(root), error.message());
  }
  WEIR_ASSIGN_OR_RETURN(const auto parent, FolderOfThisProcess(absolute));
  std::shared_ptr<WorkDirectory> directory(new WorkDirectory(parent, file_system, std::move(disk)));

  // Each takes the name before it looks at others, so of two with one name, one at least sees both.
  const auto name_file_in = [&](std::string_view folder) {
    return fmt::format("{}/{:016x}", folder, Hash64(name));
  };
  const auto taken = [&] {
    return Error(StatusCode::kAlreadyExists, "{} is already open in '{}'", name, Printable(root));
  };
  FileSystem& posix = FileSystem::Posix();
  std::string name_file = name_file_in(parent->path());
  if (Status status = posix.CreateFile(name_file).status(); !status.ok()) {
    return status.code() == StatusCode::kAlreadyExists ? taken() : status;
  }
  directory->name_file_ = std::move(name_file);
  for (const std::string& other : parent->Sweep(kFolderPrefix)) {
    if (posix.OpenFile(name_file_in(fs::path(absolute).append(other).native())).ok())
      return taken();
  }

  std::string path = directory->name_file_ + "-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return SystemError("make a working folder in", root);
  directory->path_ = std::move(path);
  return directory;
}

Result<std::shared_ptr<WorkDirectory>> WorkDirectory::Create(const std::string& root,
                                                             std::string_view name,
                                                             FileSystem& file_system) {
  return Create(root, name, file_system, {});
}

WorkDirectory::WorkDirectory(std::shared_ptr<const TemporaryFolder> parent, FileSystem& file_system,
                             DiskOptions disk)
    : parent_(std::move(parent)),
      file_system_(file_system),
      patience_(std::make_unique<Patience>(std::move(disk))),
      ledger_(std::make_unique<CutLedger>()) {}

// Its files have removed themselves. What could not goes with the parent.
WorkDirectory::~WorkDirectory() {
  ReleaseName();
  if (!path_.empty()) rmdir(path_.c_str());
}

std::shared_ptr<const FileSource> WorkDirectory::NewFile(std::string_view extension) {
  return NewWorkFile(extension);
}

std::shared_ptr<WorkFile> WorkDirectory::NewWorkFile(std::string_view extension) {
  return std::make_shared<WorkFile>(shared_from_this(), extension);
}

std::shared_ptr<WorkFile> WorkDirectory::NewRemoteFile(const FileIdentity& identity,
                                                       std::shared_ptr<RemoteFiles> source) {
  auto file = std::make_shared<WorkFile>(shared_from_this(), identity, std::move(source));
  ledger_->Track(file);
  return file;
}

std::string WorkDirectory::PathOf(std::uint64_t number, std::string_view extension) const {
  return fmt::format("{}/{:06}{}", path_, number, extension);
}

void WorkDirectory::Disconnect(const Status& reason) {
  patience_->End(reason);
  ledger_->DisconnectAll();
}

void WorkDirectory::ReleaseName() {
  if (!name_file_.empty()) unlink(name_file_.c_str());
  name_file_.clear();
}

}  // namespace weir
