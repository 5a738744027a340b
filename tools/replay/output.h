#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "tools/input/csv_writer.h"

namespace weir::tool {

// Fails if `output` cannot be written, or is the file that `input` reads, under any name. Either
// may be "-". Changes nothing.
Status CheckOutput(const std::string& output, const std::string& input);

// The same for all names that lead to a file by symbolic links. Nullopt for "-".
std::optional<std::string> FullPathOf(const std::string& output);

// Whether a regular file that is not empty is there.
bool HasContent(const std::string& path);

// The file of --output, or nowhere. It is not touched before the first header.
class Output {
 public:
  explicit Output(std::optional<std::string> path) : path_(std::move(path)) {}

  bool wanted() const { return path_.has_value(); }

  // A further header starts a new table below the first. REQUIRES: no other call is running.
  Status WriteHeader(std::span<const std::string> names);

  // Writes rows from AppendCsvRow, and empties `rows`. Any thread may call it.
  Status Write(std::string& rows);

  Status Flush() { return file_ ? file_->Flush() : Status(); }
  Status Close() { return file_ ? file_->Close() : Status(); }

 private:
  std::optional<std::string> path_;
  std::optional<input::CsvFile> file_;
};

}  // namespace weir::tool
