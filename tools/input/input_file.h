#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/input/layout.h"
#include "tools/input/read_buffer.h"
#include "tools/input/row_parser.h"

namespace weir::input {

// One file of an input, whose first lines have been looked at.
struct InputFile {
  // Nullopt if it is empty. Failures name the file.
  static Result<std::optional<InputFile>> Open(std::unique_ptr<ByteSource> source,
                                               const RowReaderOptions& options);

  // Has the parser of an earlier file, which has the syntax, go on with this one.
  Status StartOn(TextParser& parser, Syntax syntax) const;

  const ByteSource* source;  // Owned by `text`.
  ReadBuffer text;           // From its very start.
  std::string head;          // The first lines, which decide the layout and the unit of times.
  Layout layout;
};

// The first whole lines of `text`, until either count is reached. Empty lines do not count. The
// result does not depend on how the stream is cut into reads.
Result<std::string_view> PeekLines(ReadBuffer& text, std::size_t lines, std::size_t bytes);

}  // namespace weir::input
