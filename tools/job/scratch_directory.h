#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "weir/status.h"

namespace weir::tool {

// A folder for one run of the tool, removed in the end. One that a killed run left is removed by
// the next run in the same place.
class ScratchDirectory {
 public:
  // In `parent`, or else in $TMPDIR or /tmp.
  static Result<std::unique_ptr<ScratchDirectory>> Create(const std::optional<std::string>& parent);

  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::string& path() const { return path_; }

 private:
  explicit ScratchDirectory(std::string path) : path_(std::move(path)) {}

  std::string path_;
  int lock_ = -1;
};

}  // namespace weir::tool
