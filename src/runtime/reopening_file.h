#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "base/file_system.h"

namespace weir {

// A file that is open only while it is among those that were read of late. All of them together
// take a quarter of the descriptors that the process may have. Thread-safe.
class ReopeningFile {
 public:
  ReopeningFile(FileSystem& file_system, std::string path);
  ReopeningFile(const ReopeningFile&) = delete;
  ReopeningFile& operator=(const ReopeningFile&) = delete;
  ~ReopeningFile() { Close(); }

  const std::string& path() const { return path_; }

  // It stays open at least as long as the result is held.
  Result<std::shared_ptr<File>> Open() const;

  // REQUIRES: no other thread uses the file.
  void Close();

 private:
  struct Registry;
  static Registry& registry();
  void CloseLeastUsed(std::size_t keep) const;

  Registry& all_;
  FileSystem& file_system_;
  const std::string path_;

  mutable std::mutex mutex_;
  mutable std::shared_ptr<File> file_;  // Changes only under the registry's mutex too.
  mutable bool referenced_ = false;
  mutable std::list<const ReopeningFile*>::iterator place_;  // In the registry, while it is open.
};

}  // namespace weir
