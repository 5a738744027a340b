#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/input/columns.h"
#include "tools/input/csv_writer.h"

namespace weir::tool {

// Fails if `output` cannot be written, or is the file that `input` reads, under any name. Either
// may be "-". Changes nothing.
Status CheckOutput(const std::string& output, const std::string& input);

// The same for all names that lead to a file by symbolic links. Nullopt for "-".
std::optional<std::string> FullPathOf(const std::string& output);

// Whether a regular file that is not empty is there.
bool HasContent(const std::string& path);

enum class OutputFormat { kCsv, kJsonLines };

// The file of --output, or nowhere. It is not touched before the first header.
class Output {
 public:
  Output() = default;
  Output(std::optional<std::string> path, OutputFormat format)
      : path_(std::move(path)), format_(format) {}

  bool wants(OutputFormat format) const { return path_ && format == format_; }

  // Those of the last header, made distinct.
  const std::vector<std::string>& names() const { return columns_.names(); }

  // JSON Lines show none. In CSV, a further header starts a new table below the first.
  // REQUIRES: no other call is running.
  Status WriteHeader(std::span<const std::string> names);

  // Writes whole lines, and empties `rows`. Any thread may call it.
  Status Write(std::string& rows);

  // Keeps the line of an event that is about several keys, for the first task whose state it
  // changes. An empty one withdraws it. REQUIRES: no other call is running.
  void Offer(std::string line) {
    offered_ = std::move(line);
    is_taken_ = false;
  }

  // Appends that line, unless it is taken. Any thread may call it.
  void TakeOffered(std::string& rows) {
    if (!offered_.empty() && !is_taken_.exchange(true)) rows += offered_;
  }

  Status Flush() { return file_ ? file_->Flush() : Status(); }
  Status Close() { return file_ ? file_->Close() : Status(); }

 private:
  std::optional<std::string> path_;
  OutputFormat format_ = OutputFormat::kCsv;
  input::Columns columns_;
  std::optional<input::CsvFile> file_;
  std::string offered_;
  std::atomic<bool> is_taken_ = false;
};

}  // namespace weir::tool
