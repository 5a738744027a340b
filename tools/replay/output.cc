#include "tools/replay/output.h"

#include <sys/stat.h>
#include <unistd.h>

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

}  // namespace

Status CheckOutputIsNotInput(const std::string& output, const std::string& input) {
  const auto file = RegularFileAt(output, STDOUT_FILENO);
  if (!file || file != RegularFileAt(input, STDIN_FILENO)) return {};
  return Error(StatusCode::kInvalidArgument, "--output {} would overwrite the input",
               Quote(output));
}

Status Output::WriteHeader(std::span<const std::string> names) {
  if (!path_) return {};
  std::string header;
  if (file_) {
    PrintNote(fmt::format("column {} is new, so the output goes on below a second header",
                          Quote(names.back())));
    header += '\n';
  } else {
    WEIR_ASSIGN_OR_RETURN(file_, input::CsvFile::Create(*path_));
  }
  input::AppendCsvRow(std::vector<std::string_view>(names.begin(), names.end()), header);
  return Write(header);
}

Status Output::Write(std::string& rows) {
  Status status = file_ ? file_->Write(rows) : Status();
  rows.clear();
  return status;
}

}  // namespace weir::tool
