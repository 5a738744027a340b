#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "base/temporary_folder.h"
#include "runtime/file_source.h"
#include "weir/status.h"

namespace weir {

class CutLedger;
struct DiskOptions;
struct FileIdentity;
class Patience;
class RemoteFiles;
class WorkFile;

// A fresh folder for one instance's files, removed when the last of them is let go. Thread-safe.
class WorkDirectory : public std::enable_shared_from_this<WorkDirectory> {
 public:
  // Fails with kAlreadyExists while another folder under `root` holds the same `name`. Removes the
  // folders that crashes left there.
  static Result<std::shared_ptr<WorkDirectory>> Create(const std::string& root,
                                                       std::string_view name,
                                                       FileSystem& file_system, DiskOptions disk);
  // The same with a disk of its own, which has no limit.
  static Result<std::shared_ptr<WorkDirectory>> Create(const std::string& root,
                                                       std::string_view name,
                                                       FileSystem& file_system);
  WorkDirectory(const WorkDirectory&) = delete;
  WorkDirectory& operator=(const WorkDirectory&) = delete;
  ~WorkDirectory();

  // An unused path. Whatever is made there is removed along with the result.
  std::shared_ptr<const FileSource> NewFile(std::string_view extension);
  // The same for a file that counts on the disk, and may leave it.
  std::shared_ptr<WorkFile> NewWorkFile(std::string_view extension);
  // A file that is still in the snapshot that is being restored.
  std::shared_ptr<WorkFile> NewRemoteFile(const FileIdentity& identity,
                                          std::shared_ptr<RemoteFiles> source);

  // Cuts all waits short and lets go of the stores. What is on the disk stays readable.
  void Disconnect(const Status& reason);

  // Lets the name be used again, even while a cut keeps these files.
  void ReleaseName();

  FileSystem& file_system() const { return file_system_; }
  Patience& patience() { return *patience_; }
  CutLedger& ledger() { return *ledger_; }

 private:
  friend class WorkFile;
  WorkDirectory(std::shared_ptr<const TemporaryFolder> parent, FileSystem& file_system,
                DiskOptions disk);
  std::uint64_t NewNumber() { return ++files_made_; }
  std::string PathOf(std::uint64_t number, std::string_view extension) const;

  const std::shared_ptr<const TemporaryFolder> parent_;
  FileSystem& file_system_;
  std::string path_;
  std::string name_file_;  // Empty unless it holds the name.
  std::atomic<std::uint64_t> files_made_ = 0;
  const std::unique_ptr<Patience> patience_;
  const std::unique_ptr<CutLedger> ledger_;
};

}  // namespace weir
