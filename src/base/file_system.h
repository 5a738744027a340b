#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

// An open file. Reads and writes may come from several threads.
class File {
 public:
  virtual ~File() = default;

  virtual Result<std::uint64_t> Size() = 0;
  // Fills all of `out`; a file that ends before is an error.
  virtual Status ReadAt(std::uint64_t offset, std::span<char> out) = 0;
  // A hint, which returns at once.
  virtual void WillRead(std::uint64_t /*offset*/, std::uint64_t /*size*/) {}
  virtual Status WriteAt(std::uint64_t offset, std::string_view bytes) = 0;
  virtual Status Sync() = 0;
};

struct DirectoryEntry {
  std::string name;
  bool is_directory = false;
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point modified;
};

// Every system call that Weir makes on stored files, so that a simulator can fail them and
// lose what was not synced. A missing path is kNotFound, and one that is taken kAlreadyExists.
class FileSystem {
 public:
  static FileSystem& Posix();

  virtual ~FileSystem() = default;

  // For reading. Anything but a regular file is kNotFound.
  virtual Result<std::unique_ptr<File>> OpenFile(const std::string& path) = 0;
  // For writing. The path must be free.
  virtual Result<std::unique_ptr<File>> CreateFile(const std::string& path) = 0;
  virtual Result<std::unique_ptr<File>> OpenFileForWriting(const std::string& path) = 0;
  virtual Status RemoveFile(const std::string& path) = 0;
  virtual Status Link(const std::string& from, const std::string& to) = 0;
  virtual Status Rename(const std::string& from, const std::string& to) = 0;
  virtual Status RenameIfAbsent(const std::string& from, const std::string& to) = 0;

  virtual Status CreateDirectory(const std::string& path) = 0;
  virtual Status RemoveEmptyDirectory(const std::string& path) = 0;
  virtual Status SyncDirectory(const std::string& path) = 0;
  virtual bool IsWritable(const std::string& path) = 0;
  // Regular files, links to them, and directories. Links to directories are left out.
  virtual Result<std::vector<DirectoryEntry>> ListDirectory(const std::string& path) = 0;
};

// Makes the new file `path` and lets `fill` write it, or fails and leaves no file. A missing
// directory is kIoError, so that a download's kNotFound always speaks of the object.
Status FillNewFile(FileSystem& file_system, const std::string& path,
                   FunctionRef<Status(File&)> fill);

}  // namespace weir
