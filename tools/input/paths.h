#pragma once

// Columns that are paths into JSON, such as repo.id.

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/input/columns.h"
#include "tools/input/row_parser.h"

namespace weir::input {

// Whether `path` leads into the column, in any spelling that Columns::Find takes.
bool LeadsInto(std::string_view path, std::string_view column);

struct Paths {
  // An object that one of these leads into is opened: its fields are columns in its place. It may
  // be JSON in a string. So is an array, if the path goes on with a number.
  std::vector<std::string> opening;

  // These keep their text as a column, even if they are opened.
  std::vector<std::string> whole;
};

// The rows of `flat`, which has `flat_columns`, with the paths opened.
std::unique_ptr<RowParser> MakePathParser(RowParser& flat, const Columns& flat_columns,
                                          const Paths& paths, Columns& columns, ParserNotes& notes);

}  // namespace weir::input
