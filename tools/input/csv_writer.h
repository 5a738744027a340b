#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "weir/status.h"

namespace weir::input {

enum class FormulaGuard : bool { kOff, kOn };

// Appends one row of RFC 4180 that ends in LF. A field that a spreadsheet would run as a formula
// gets an apostrophe in front, which RowReader takes off again. Numbers such as -5 stay as they
// are.
void AppendCsvRow(std::span<const std::string_view> fields, std::string& out,
                  FormulaGuard guard = FormulaGuard::kOn);

// A buffered file of rows from AppendCsvRow.
class CsvFile {
 public:
  // Replaces the file at `path`. "-" is standard output.
  static Result<CsvFile> Create(const std::string& path);

  // Any thread may call this. The rows of one call stay together.
  Status Write(std::string_view rows);

  // Hands the buffered rows to the system, so that they outlive the process.
  Status Flush();

  // Only its success says that every row was written. REQUIRES: no later call.
  Status Close();

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  CsvFile(std::FILE* file, std::string name) : file_(file), name_(std::move(name)) {}

  std::unique_ptr<std::FILE, Closer> file_;
  std::string name_;
};

}  // namespace weir::input
