#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tools/input/columns.h"
#include "tools/input/console_dialect.h"
#include "tools/input/csv_scanner.h"
#include "tools/input/reader_options.h"

namespace weir::input {

enum class Syntax { kCsv, kJson, kConsole };

// The syntax of a file and where its rows start.
struct Layout {
  // Counts these whole lines among those before the rows.
  void SkipTitle(std::string_view title);

  Syntax syntax = Syntax::kCsv;
  std::size_t bytes_before_rows = 0;
  std::uint64_t lines_before_rows = 0;
  std::uint64_t title_lines = 0;  // Lines above the header or the first object that are not blank.

  // For CSV only.
  CsvDialect dialect;
  std::string header;
  std::size_t header_fields = 0;  // Counts empty ones at the end, which `columns` leaves out.
  bool has_named_column = false;  // Whether the options name any of them.
  Columns columns;

  ConsoleDialect console;
};

// Whether the text has only blank lines, and what a consumer of Kafka says of an empty topic.
bool IsEmptyInput(std::string_view text);

// `head` is the first whole lines of the file.
Result<Layout> DetectLayout(std::string_view head, const RowReaderOptions& options);
Result<Layout> DetectCsvLayout(std::string_view head, const RowReaderOptions& options);

}  // namespace weir::input
