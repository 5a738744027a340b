#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/temporary_folder.h"
#include "weir/status.h"

namespace weir::tool {

// A folder for one run of the tool, removed in the end. One that a killed run left is removed by
// the next run in the same place.
class ScratchDirectory {
 public:
  // In `parent`, or else in $TMPDIR or /tmp.
  static Result<std::unique_ptr<ScratchDirectory>> Create(const std::optional<std::string>& parent);

  const std::string& path() const { return folder_->path(); }

 private:
  explicit ScratchDirectory(std::unique_ptr<TemporaryFolder> folder) : folder_(std::move(folder)) {}

  std::unique_ptr<TemporaryFolder> folder_;
};

}  // namespace weir::tool
