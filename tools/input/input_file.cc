#include "tools/input/input_file.h"

#include <array>

#include "base/error.h"
#include "tools/input/decoding.h"
#include "tools/input/input_row.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

constexpr std::size_t kHeadLines = 100;

Result<std::optional<InputFile>> ReadHead(std::unique_ptr<ByteSource> source,
                                          const RowReaderOptions& options) {
  const ByteSource* const origin = source.get();
  WEIR_ASSIGN_OR_RETURN(ReadBuffer text, OpenText(std::move(source), options.encoding));
  WEIR_ASSIGN_OR_RETURN(const std::string_view lines, PeekLines(text, kHeadLines, kMaxRowBytes));
  if (text.at_end() && IsEmptyInput(text.pending())) return std::optional<InputFile>();
  WEIR_ASSIGN_OR_RETURN(Layout layout, DetectLayout(lines, options));
  std::string head(lines);
  return std::optional(InputFile{origin, std::move(text), std::move(head), std::move(layout)});
}

}  // namespace

Result<std::optional<InputFile>> InputFile::Open(std::unique_ptr<ByteSource> source,
                                                 const RowReaderOptions& options) {
  const std::string name = source->name();
  Result<std::optional<InputFile>> file = ReadHead(std::move(source), options);
  if (!file.ok()) return file.status().WithContext(name);
  return file;
}

Status InputFile::StartOn(TextParser& parser, Syntax syntax) const {
  constexpr std::array kNames = {"CSV", "JSON Lines", "a dump of Kafka's console consumer"};
  if (layout.syntax != syntax) {
    return Error(StatusCode::kInvalidArgument, "{} is {}, but the first file is {}", source->name(),
                 kNames[static_cast<int>(layout.syntax)], kNames[static_cast<int>(syntax)]);
  }
  if (syntax != Syntax::kCsv || layout.has_named_column) {
    return parser.StartFile(layout).WithContext(source->name());
  }
  return Error(StatusCode::kInvalidArgument,
               "{} has no header with the named columns; each file needs one, unless --columns "
               "names them",
               source->name());
}

Result<std::string_view> PeekLines(ReadBuffer& text, std::size_t lines, std::size_t bytes) {
  std::size_t size = 0;
  while (lines > 0 && size < bytes) {
    std::string_view rest = text.pending().substr(size);
    const std::string_view line = TakeLine(rest);
    if (line.size() > kMaxRowBytes) {
      if (size > 0) break;  // The parser reports it, with its line number.
      return Error(StatusCode::kLimitExceeded, "line 1 is longer than the limit of {} bytes",
                   kMaxRowBytes);
    }
    if (rest.empty() && !text.at_end()) {
      if (const Status filled = text.Fill(); !filled.ok()) return text.AtLine(1, filled);
      continue;
    }
    size = text.pending().size() - rest.size();
    if (rest.empty()) break;
    if (!line.empty()) --lines;
  }
  return text.pending().substr(0, size);
}

}  // namespace weir::input
