#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tools/input/columns.h"
#include "tools/input/csv_scanner.h"

namespace weir::input {

// The format of an input and where its rows start.
struct Layout {
  bool is_json = false;
  std::size_t bytes_before_rows = 0;
  std::uint64_t lines_before_rows = 0;
  std::uint64_t title_lines = 0;  // Lines above the header or the first object that are not blank.

  // For CSV only.
  CsvDialect dialect;
  std::string header;
  std::size_t header_fields = 0;  // Counts empty ones at the end, which `columns` leaves out.
  Columns columns;
};

// `head` is the first whole lines of the input. `wanted` names columns that the header should have.
Result<Layout> DetectLayout(std::string_view head, std::span<const std::string> wanted);

}  // namespace weir::input
