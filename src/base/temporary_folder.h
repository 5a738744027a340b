#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/status.h"

namespace weir {

// A fresh folder that goes with this object or, if its process dies first, at another's Sweep().
//
// A lock, which the kernel drops when a process dies, tells a folder in use from what a crash left.
// On a file system without locks the folder works all the same, and is never swept.
class TemporaryFolder {
 public:
  // Named `prefix` and six random characters. REQUIRES: `parent` exists.
  static Result<std::unique_ptr<TemporaryFolder>> Create(const std::string& parent,
                                                         std::string_view prefix);

  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // Of this user's other temporary folders in the same parent whose names start with `prefix`,
  // removes those that crashes left, and returns the names of those in use.
  std::vector<std::string> Sweep(std::string_view prefix) const;

  const std::string& path() const { return path_; }

 private:
  explicit TemporaryFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
  int lock_ = -1;
};

}  // namespace weir
