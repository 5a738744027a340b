#include "tools/replay/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "tools/common/console.h"

namespace weir::tool {
namespace {

std::optional<std::pair<dev_t, ino_t>> RegularFileAt(const std::string& path, int descriptor) {
  struct stat file = {};
  const int error = path == "-" ? fstat(descriptor, &file) : stat(path.c_str(), &file);
  if (error != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  return std::pair(file.st_dev, file.st_ino);
}

bool MayCreate(const std::string& path) {
  if (access(path.c_str(), W_OK) == 0) return true;
  if (errno != ENOENT) return false;
  const std::filesystem::path folder = std::filesystem::path(path).parent_path() / ".";
  return access(folder.c_str(), W_OK) == 0;
}

}  // namespace

Status CheckOutput(const std::string& output, const std::string& input) {
  const auto file = RegularFileAt(output, STDOUT_FILENO);
  if (file && file == RegularFileAt(input, STDIN_FILENO)) {
    return Error(StatusCode::kInvalidArgument, "--output {} would overwrite the input",
                 Quote(output));
  }
  return output == "-" || MayCreate(output) ? Status() : SystemError("create", output);
}

std::optional<std::string> FullPathOf(const std::string& output) {
  if (output == "-") return std::nullopt;
  std::error_code error;
  std::string path = std::filesystem::weakly_canonical(std::filesystem::path(".") / output, error);
  return error ? std::nullopt : std::optional(std::move(path));
}

bool HasContent(const std::string& path) {
  std::error_code error;
  return std::filesystem::file_size(path, error) > 0 && !error;
}

Status Output::WriteHeader(std::span<const std::string> names) {
  if (!path_) return {};
  const input::Columns earlier = std::exchange(columns_, {});
  for (const std::string& name : names) columns_.Add(name);
  const bool is_first = !file_;
  if (is_first) {
    WEIR_ASSIGN_OR_RETURN(file_, input::CsvFile::Create(*path_));
  }
  if (format_ != OutputFormat::kCsv) return {};
  std::string header;
  const auto is_new = [&](const std::string& name) { return !earlier.FindExact(name); };
  if (const auto added = std::ranges::find_if(names, is_new); !is_first && added != names.end()) {
    PrintNote(fmt::format("column {} is new, so the output goes on below a second header",
                          Quote(*added)));
  }
  if (!is_first) header += '\n';
  input::AppendCsvRow(std::vector<std::string_view>(names.begin(), names.end()), header);
  return Write(header);
}

Status Output::Write(std::string& rows) {
  Status status = file_ ? file_->Write(rows) : Status();
  rows.clear();
  return status;
}

}  // namespace weir::tool
