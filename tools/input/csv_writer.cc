#include "tools/input/csv_writer.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

bool NeedsQuotes(std::string_view field) {
  // Other separators are quoted too, so that a reader that detects the separator is not misled.
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == ';' || c == '\t' || c == '|' || IsLineEnd(c);
  };
  return std::ranges::any_of(field, is_special) || Trim(field).size() != field.size() ||
         field.starts_with(kByteOrderMark);
}

void AppendField(std::string_view field, FormulaGuard guard, std::string& out) {
  const bool is_formula = guard == FormulaGuard::kOn && IsFormula(field);
  if (!is_formula && !NeedsQuotes(field)) {
    out += field;
    return;
  }
  out += is_formula ? "\"'" : "\"";
  for (const char c : field) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace

void AppendCsvRow(std::span<const std::string_view> fields, std::string& out, FormulaGuard guard) {
  // Bare separators would read as a blank row.
  if (std::ranges::all_of(fields, &std::string_view::empty)) out += "\"\"";
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) out += ',';
    AppendField(fields[i], guard, out);
  }
  out += '\n';
}

Result<CsvFile> CsvFile::Create(const std::string& path) {
  const bool is_stdout = path == "-";
  std::string name = is_stdout ? "standard output" : path;
  std::FILE* const file =
      is_stdout ? ::fdopen(::dup(STDOUT_FILENO), "w") : std::fopen(path.c_str(), "we");
  if (file == nullptr) return SystemError("create", name);
  return CsvFile(file, std::move(name));
}

Status CsvFile::Write(std::string_view rows) {
  if (rows.empty() || std::fwrite(rows.data(), rows.size(), 1, file_.get()) == 1) return {};
  return SystemError("write", name_);
}

Status CsvFile::Flush() {
  return std::fflush(file_.get()) == 0 ? Status() : SystemError("write", name_);
}

Status CsvFile::Close() {
  const bool failed_earlier = std::ferror(file_.get()) != 0;
  if (std::fclose(file_.release()) != 0) return SystemError("write", name_);
  if (failed_earlier) return Error(StatusCode::kIoError, "{} is incomplete", Quote(name_));
  return {};
}

}  // namespace weir::input
