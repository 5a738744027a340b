#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "tools/input/byte_source.h"
#include "tools/input/encoding.h"
#include "tools/input/read_buffer.h"

namespace weir::input {

// Consumes the next line of `text` and returns true, or returns false at the end.
Result<bool> ReadLine(ReadBuffer& text, std::size_t max_bytes, std::string_view& line);

// The lines of a text that are not blank, as UTF-8. Lines end in LF, CRLF or CR.
class LineReader {
 public:
  static constexpr std::size_t kDefaultMaxLineBytes = 256 << 20;

  static Result<LineReader> Open(std::unique_ptr<ByteSource> source,
                                 std::size_t max_line_bytes = kDefaultMaxLineBytes,
                                 const TextEncoding& encoding = {});

  // Moves to the next line, or returns false at the end.
  Result<bool> Next();

  // Valid until the next call to Next. ReadBuffer::kPadding bytes may be read past its end.
  std::string_view line() const { return line_; }
  std::uint64_t line_number() const { return line_number_; }

  // The failure with the name of the input and the current line before its message.
  Status AtLine(const Status& failure) const;

  ReadProgress progress() const { return source_->progress(); }

 private:
  LineReader(const ByteSource* source, ReadBuffer text, std::size_t max_line_bytes)
      : source_(source), text_(std::move(text)), max_line_bytes_(max_line_bytes) {}

  const ByteSource* source_;  // Owned by text_.
  ReadBuffer text_;
  std::size_t max_line_bytes_;
  std::string_view line_;
  std::uint64_t line_number_ = 0;
};

}  // namespace weir::input
