#include "tools/job/scratch_directory.h"

#include <cstdlib>
#include <filesystem>

namespace weir::tool {
namespace {

constexpr std::string_view kPrefix = "weir-run-";

std::string TemporaryDirectory() {
  const char* const named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

}  // namespace

Result<std::unique_ptr<ScratchDirectory>> ScratchDirectory::Create(
    const std::optional<std::string>& parent) {
  const std::string root = parent.value_or(TemporaryDirectory());
  std::error_code reported_below;
  std::filesystem::create_directories(root, reported_below);
  WEIR_ASSIGN_OR_RETURN(auto folder, TemporaryFolder::Create(root, kPrefix));
  folder->Sweep(kPrefix);
  return std::unique_ptr<ScratchDirectory>(new ScratchDirectory(std::move(folder)));
}

}  // namespace weir::tool
