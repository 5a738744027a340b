#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/input/paths.h"
#include "tools/input/reader_options.h"
#include "tools/input/row_parser.h"

namespace weir::input {

inline bool IsKafka(Format format) { return format == Format::kKcat || format == Format::kConsole; }

// How the text of an input becomes rows.
struct Reading {
  // Sets `paths` to those among the options' names that are not simply one of these columns.
  void FindPaths(const Columns& flat_columns);

  bool opens_paths() const { return !paths.opening.empty(); }

  RowReaderOptions options;
  Format format = Format::kCsv;
  Paths paths;
};

// The parsers that a reading needs, each of which works on the rows of the one before.
class ParserChain {
 public:
  // `reading` and `columns` must outlive this.
  ParserChain(const Reading& reading, const Layout& layout, Columns& columns);

  Result<Record> Next(ReadBuffer& text, InputRow& row) { return last_->Next(text, row); }

  TextParser& text_parser() const { return *text_parser_; }
  ParserNotes& notes() { return notes_; }

 private:
  ParserNotes notes_;
  Columns line_columns_;
  Columns flat_columns_;
  std::unique_ptr<TextParser> text_parser_;
  std::vector<std::unique_ptr<RowParser>> others_;
  RowParser* last_;
};

}  // namespace weir::input
