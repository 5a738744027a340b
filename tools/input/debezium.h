#pragma once

#include <memory>
#include <string_view>

#include "tools/input/columns.h"
#include "tools/input/reader_options.h"
#include "tools/input/row_parser.h"

namespace weir::input {

// Whether it stands for a large value that did not change, and that the database did not log.
bool IsUnavailableValue(std::string_view field);

// Whether these are the fields of change events, or of messages that hold them.
bool AreFieldsOfDebezium(const Columns& columns);

// The rows that the change events of `lines` are about. Of what surrounds a row, only the fields
// that the options name as key or time become columns.
std::unique_ptr<RowParser> MakeDebeziumParser(RowParser& lines, const Columns& line_columns,
                                              const RowReaderOptions& options, Columns& columns,
                                              ParserNotes& notes);

}  // namespace weir::input
