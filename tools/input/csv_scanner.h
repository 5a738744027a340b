#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir::input {

struct CsvDialect {
  // That of the rows below this header.
  static CsvDialect Of(std::string_view header, char separator);

  char separator = ',';
  bool space_after_separator = false;  // As in "a, b, c". The spaces are no part of the fields.
};

// Splits one record of RFC 4180 into fields.
class CsvScanner {
 public:
  enum class Outcome { kRecord, kNeedsMore, kUnclosedQuote, kTextAfterQuote, kTooManyFields };

  explicit CsvScanner(CsvDialect dialect);

  // Scans the record that `text` starts with. `is_last` says that nothing follows `text`.
  Outcome Scan(std::string_view text, bool is_last);

  // These describe the record, and are valid until the next Scan.
  std::span<const std::string_view> fields() const { return fields_; }
  std::string_view text() const { return text_; }  // Without the line end.
  std::size_t bytes() const { return bytes_; }     // With it.
  std::size_t lines() const { return lines_; }

  // The number of fields up to the last one that is not blank.
  std::size_t used_fields() const;

  // Whether this is how an editor or a spreadsheet saves a row that holds nothing.
  bool is_blank() const;

 private:
  Outcome ScanQuoted(const char*& at, const char* end, bool is_last);
  void Unescape();

  CsvDialect dialect_;
  std::array<bool, 256> ends_field_ = {};
  std::vector<std::string_view> fields_;
  std::vector<std::size_t> escaped_fields_;
  std::string unescaped_;
  std::string_view text_;
  std::size_t bytes_ = 0;
  std::size_t lines_ = 0;
  std::size_t quoted_fields_ = 0;
};

}  // namespace weir::input
