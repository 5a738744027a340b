#pragma once

#include <cstdint>
#include <memory>

#include "tools/input/columns.h"
#include "tools/input/input_row.h"
#include "tools/input/layout.h"
#include "tools/input/read_buffer.h"

namespace weir::input {

enum class Record {
  kEnd,
  kRow,
  kHeader,       // One that is not the first again. It has a line and a text, but no fields.
  kRowOrHeader,  // Read as a row, though it looks like a header.
};

// Cuts the text that follows a layout's header into rows, and adds the columns that they bring.
class RowParser {
 public:
  virtual ~RowParser() = default;

  // Sets all of `row` but its time. A failure sets row.line too.
  virtual Result<Record> Next(ReadBuffer& text, InputRow& row) = 0;

  virtual std::uint64_t repeated_headers() const { return 0; }
};

// The arguments must outlive the parser.
std::unique_ptr<RowParser> MakeCsvParser(const Layout& layout, Columns& columns);
std::unique_ptr<RowParser> MakeJsonParser(const Layout& layout, Columns& columns);

}  // namespace weir::input
