#include "runtime/work_directory.h"

#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "base/hash.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

// A folder is named "weir-<16 hex digits for the name>-<6 random characters>".
constexpr std::string_view kFolderPrefix = "weir-";

// A folder holds its name for as long as it is in use and has this file.
std::string NameFileOf(const std::string& folder) { return folder + "/holds-its-name"; }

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

  // Each takes the name before it looks at others, so of two with one name, one at least sees both.
  const std::string prefix = fmt::format("{}{:016x}-", kFolderPrefix, Hash64(name));
  WEIR_ASSIGN_OR_RETURN(auto folder, TemporaryFolder::Create(absolute, prefix));
  FileSystem& disk = FileSystem::Posix();
  WEIR_RETURN_IF_ERROR(disk.CreateFile(NameFileOf(folder->path())).status());
  for (const std::string& other : folder->Sweep(kFolderPrefix)) {
    if (other.starts_with(prefix) && disk.OpenFile(NameFileOf(absolute + "/" + other)).ok()) {
      return Error(StatusCode::kAlreadyExists, "{} is already open in '{}'", name, Printable(root));
    }
  }
  return std::shared_ptr<WorkDirectory>(new WorkDirectory(std::move(folder), file_system));
}

WorkDirectory::WorkDirectory(std::unique_ptr<TemporaryFolder> folder, FileSystem& file_system)
    : folder_(std::move(folder)), file_system_(file_system) {}

std::shared_ptr<const FileSource> WorkDirectory::NewFile(std::string_view extension) {
  return std::make_shared<WorkFile>(
      shared_from_this(), fmt::format("{}/{:06}{}", folder_->path(), ++files_made_, extension));
}

void WorkDirectory::ReleaseName() {
  // If the file stays, the name is free once the folder goes.
  std::ignore = FileSystem::Posix().RemoveFile(NameFileOf(folder_->path()));
}

}  // namespace weir
