#include "tools/input/read_buffer.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "tools/input/text.h"

namespace weir::input {
namespace {

constexpr std::size_t kReadBytes = 64 << 10;

}  // namespace

Status ReadBuffer::Fill() {
  // A long row is scanned again after each call. Growing by a share of it keeps the total linear.
  const std::size_t size = pending().size();
  return FillTo(size < kReadBytes ? size + 1 : size + size / 4);
}

Status ReadBuffer::FillTo(std::size_t bytes) {
  if (at_end_ || pending().size() >= bytes) return {};
  if (begin_ > 0) {
    std::memmove(bytes_.data(), bytes_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  while (end_ < bytes && !at_end_) {
    bytes_.resize(std::max(bytes_.size(), end_ + kReadBytes + kPadding));
    const Result<std::size_t> count = stream_->Read({&bytes_[end_], kReadBytes});
    failed_ = !count.ok();
    if (failed_) return count.status();
    end_ += *count;
    at_end_ = *count == 0;
  }
  return {};
}

Status ReadBuffer::AtLine(std::uint64_t line, const Status& failure) const {
  if (failed_) line += CountLineEnds(pending());
  return failure.WithContext("line " + std::to_string(line));
}

}  // namespace weir::input
