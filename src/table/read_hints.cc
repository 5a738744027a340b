#include "table/read_hints.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace weir {
namespace {

// Longer reads go on by themselves, and fill the link anyway.
constexpr std::uint64_t kMaxRangeBytes = 1 << 20;
// These cost less than another request.
constexpr std::uint64_t kMaxLocalGap = 4 << 10;
constexpr std::uint64_t kMaxRemoteGap = 32 << 10;

// So many readers in a row go through a file in order, as a closing window does. The kernel reads
// far ahead of those, and hints would keep it from noticing.
constexpr std::size_t kReadersInOrder = 8;

constexpr std::size_t kTimedReads = 4;
// The page cache answers in a microsecond or two, and the fastest disks in twenty.
constexpr std::chrono::microseconds kSlowRead(12);

}  // namespace

void ReadHints::Add(const FileSource& file, std::uint64_t offset, std::uint64_t size) {
  const auto [number, is_new] = numbers_.try_emplace(&file, sources_.size());
  if (is_new) sources_.push_back({&file, file.remote_bytes().has_value()});
  if (size == 0 || !(sources_[number->second].is_remote || takes_local_files())) return;
  ranges_.push_back(
      {number->second, offset, offset + std::min(size, kMaxRangeBytes), ranges_.size(), reader_});
}

Status ReadHints::Send() {
  JoinNeighbours();
  std::erase_if(ranges_, [&](const Range& range) {
    return range.readers >= kReadersInOrder && !sources_[range.source].is_remote;
  });
  WEIR_RETURN_IF_ERROR(TimeLocalReads());
  for (const Range& range : ranges_) {
    const Source& source = sources_[range.source];
    if (source.is_remote || local_ == Local::kHint || met_slow_read_) {
      source.file->WillRead(range.begin, range.end - range.begin);
    }
  }
  ranges_.clear();
  numbers_.clear();
  sources_.clear();
  return {};
}

void ReadHints::JoinNeighbours() {
  if (ranges_.empty()) return;
  std::ranges::sort(ranges_);
  std::size_t last = 0;
  for (const Range range : ranges_) {
    Range& joined = ranges_[last];
    const std::uint64_t gap = sources_[range.source].is_remote ? kMaxRemoteGap : kMaxLocalGap;
    if (range.source == joined.source && range.begin <= joined.end + gap &&
        range.end - joined.begin <= kMaxRangeBytes) {
      joined.end = std::max(joined.end, range.end);
      joined.turn = std::min(joined.turn, range.turn);
      joined.readers += std::exchange(joined.last_reader, range.last_reader) != range.last_reader;
    } else {
      ranges_[++last] = range;
    }
  }
  ranges_.resize(last + 1);
  std::ranges::sort(ranges_, {}, &Range::turn);
}

Status ReadHints::TimeLocalReads() {
  const std::size_t step = ranges_.size() / kTimedReads + 1;
  for (std::size_t i = step / 2; i < ranges_.size() && !met_slow_read_; i += step) {
    const Source& source = sources_[ranges_[i].source];
    if (source.is_remote) continue;
    char byte = 0;
    const auto start = std::chrono::steady_clock::now();
    WEIR_RETURN_IF_ERROR(source.file->ReadAt(ranges_[i].end - 1, {&byte, 1}));
    met_slow_read_ = std::chrono::steady_clock::now() - start > kSlowRead;
  }
  return {};
}

}  // namespace weir
