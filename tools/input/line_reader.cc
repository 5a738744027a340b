#include "tools/input/line_reader.h"

#include "base/error.h"
#include "tools/input/decoding.h"
#include "tools/input/text.h"

namespace weir::input {

Result<bool> ReadLine(ReadBuffer& text, std::size_t max_bytes, std::string_view& line) {
  while (true) {
    const std::string_view pending = text.pending();
    std::string_view rest = pending;
    line = TakeLine(rest);
    if (line.size() > max_bytes) {
      return Error(StatusCode::kLimitExceeded, "the line is longer than the limit of {} bytes",
                   max_bytes);
    }
    // A CR at the very end may be the first half of a CRLF.
    if (!rest.empty() || pending.ends_with('\n') || text.at_end()) {
      text.Consume(pending.size() - rest.size());
      return !pending.empty();
    }
    WEIR_RETURN_IF_ERROR(text.Fill());
  }
}

Result<LineReader> LineReader::Open(std::unique_ptr<ByteSource> source, std::size_t max_line_bytes,
                                    const TextEncoding& encoding) {
  const ByteSource* const origin = source.get();
  const std::string name = source->name();
  Result<ReadBuffer> text = OpenText(std::move(source), encoding);
  if (!text.ok()) return text.status().WithContext(name);
  return LineReader(origin, *std::move(text), max_line_bytes);
}

Result<bool> LineReader::Next() {
  while (true) {
    ++line_number_;
    const Result<bool> found = ReadLine(text_, max_line_bytes_, line_);
    if (!found.ok()) return text_.AtLine(line_number_, found.status()).WithContext(source_->name());
    SkipPrefix(line_, kByteOrderMark);  // Left by joining files.
    if (!*found || !Trim(line_).empty()) return *found;
  }
}

Status LineReader::AtLine(const Status& failure) const {
  return failure.WithContext(fmt::format("{}: line {}", source_->name(), line_number_));
}

}  // namespace weir::input
