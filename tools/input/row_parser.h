#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>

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
  kFormerRow,    // What the next row was before its update.
};

// What parsers have met beside the rows.
struct ParserNotes {
  std::uint64_t skipped_lines = 0;
  std::set<std::string> opened;  // Objects whose fields became columns.
  std::string warning;
};

// Yields rows, and adds the columns that they bring. A parser may work on the rows of another. All
// that it is given must outlive it.
class RowParser {
 public:
  virtual ~RowParser() = default;

  // Sets all of `row` but its time and former key. A failure sets row.line too.
  virtual Result<Record> Next(ReadBuffer& text, InputRow& row) = 0;
};

// Cuts the text that follows a layout's header into rows.
class TextParser : public RowParser {
 public:
  // Goes on with another file of the same syntax.
  virtual Status StartFile(const Layout& layout) = 0;

  // The last row as one JSON object.
  virtual void AppendJson(std::string& out) const = 0;
};

std::unique_ptr<TextParser> MakeCsvParser(const Layout& layout, Columns& columns,
                                          ParserNotes& notes);
std::unique_ptr<TextParser> MakeJsonParser(const Layout& layout, Columns& columns,
                                           ParserNotes& notes);
std::unique_ptr<TextParser> MakeConsoleParser(const Layout& layout, Columns& columns,
                                              ParserNotes& notes);

}  // namespace weir::input
