#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "tools/input/byte_source.h"

namespace weir::input {

// A window on a stream. It grows with what its user leaves pending, so the user sets the limit.
class ReadBuffer {
 public:
  // This many bytes past the end of pending() may be read, as simdjson requires.
  static constexpr std::size_t kPadding = 64;

  explicit ReadBuffer(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  // The bytes stay in place until the next Fill, even once they are consumed.
  std::string_view pending() const { return {bytes_.data() + begin_, end_ - begin_}; }
  void Consume(std::size_t bytes) { begin_ += bytes; }

  // Whether pending() is all that is left.
  bool at_end() const { return at_end_; }

  // Adds to pending(), or finds the end.
  Status Fill();

  // Fills until `bytes` are pending or the stream ends.
  Status FillTo(std::size_t bytes);

  // The failure with "line N" before its message. That is `line`, on which pending() starts, unless
  // the stream itself has failed, which it did where pending() ends.
  Status AtLine(std::uint64_t line, const Status& failure) const;

 private:
  std::unique_ptr<ByteStream> stream_;
  std::vector<char> bytes_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool at_end_ = false;
  bool failed_ = false;
};

}  // namespace weir::input
