#include "table/value_file.h"

#include <lz4.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "table/list_elements.h"
#include "table/row.h"

namespace weir {
namespace {

constexpr std::size_t kBufferBytes = 128 << 10;
constexpr std::uint64_t kValuesPerTry = 16;
constexpr std::size_t kMaxTracks = 128;
constexpr std::size_t kMaxAheadBytes = 32 << 10;

bool HasEarliestStamp(const Row& row) { return row.stamped() && row.is_list(); }

std::uint32_t ChecksumOf(std::string_view stored) {
  return static_cast<std::uint32_t>(Hash64(stored));
}

char* ExactRoomFor(std::size_t size, BulkVector<char>& buffer) {
  if (buffer.size() < size) buffer = BulkVector<char>(size);
  return buffer.data();
}

}  // namespace

std::optional<ValuePointer> ValuePointer::Parse(std::string_view bytes) {
  ByteReader in(bytes);
  ValuePointer pointer;
  const auto flags = in.BigEndian<std::uint8_t>();
  pointer.row.flags = flags & (Row::kStamped | Row::kLeased | Row::kList);
  if (pointer.row.stamped()) pointer.row.stamp = in.Time();
  for (std::uint64_t* number :
       {&pointer.file, &pointer.offset, &pointer.stored_size, &pointer.size}) {
    *number = in.Varint();
  }
  pointer.checksum = in.BigEndian<std::uint32_t>();
  pointer.earliest_stamp = HasEarliestStamp(pointer.row) ? in.Time() : pointer.row.stamp;
  const bool sound = in.ok() && in.empty() && flags == (pointer.row.flags | Row::kIndirect) &&
                     pointer.size <= INT32_MAX && pointer.stored_size <= pointer.size &&
                     pointer.size <= kMaxLz4Ratio * pointer.stored_size;
  return sound ? std::optional(pointer) : std::nullopt;
}

void ValuePointer::Write(std::string& out) const {
  out = RowHeader(row).bytes();
  out[0] = static_cast<char>(row.flags | Row::kIndirect);
  for (const std::uint64_t number : {file, offset, stored_size, size}) AppendVarint(number, out);
  AppendBigEndian(checksum, out);
  if (HasEarliestStamp(row)) AppendTime(earliest_stamp, out);
}

// After a series of values that do not shrink, it tries only one in so many of about their size.
std::string_view ValueFileWriter::Compress(std::string_view payload) {
  std::uint64_t& unshrunk = unshrunk_in_a_row_[std::bit_width(payload.size())];
  ++unshrunk;
  if (unshrunk > kValuesPerTry && unshrunk % kValuesPerTry != 0) return payload;
  // As in the table files, less than an eighth is not worth the time to unpack.
  const std::size_t room = payload.size() - payload.size() / 8;
  if (compressed_.size() < room) compressed_.resize(room);
  const int made = LZ4_compress_default(payload.data(), compressed_.data(),
                                        static_cast<int>(payload.size()), static_cast<int>(room));
  if (made == 0) return payload;
  unshrunk = 0;
  return {compressed_.data(), static_cast<std::size_t>(made)};
}

Result<ValuePointer> ValueFileWriter::Add(const Row& row) {
  const std::string_view stored = Compress(row.payload);
  ValuePointer pointer = {.row = {row.flags, row.stamp},
                          .offset = size(),
                          .stored_size = stored.size(),
                          .size = row.payload.size(),
                          .checksum = ChecksumOf(stored),
                          .earliest_stamp = row.stamp};
  if (HasEarliestStamp(row)) {
    ListElements elements(row);
    for (ListElement element; elements.Next(element);) {
      pointer.earliest_stamp = std::min(pointer.earliest_stamp, element.stamp);
    }
  }

  if (buffer_.size() + stored.size() > kBufferBytes) {
    WEIR_RETURN_IF_ERROR(Write(buffer_));
    buffer_.clear();
  }
  if (stored.size() > kBufferBytes) {
    WEIR_RETURN_IF_ERROR(Write(stored));
  } else {
    buffer_ += stored;
  }
  return pointer;
}

Status ValueFileWriter::Write(std::string_view bytes) {
  if (bytes.empty()) return {};
  hasher_.Add(bytes);
  return file_->WriteAt(std::exchange(written_, written_ + bytes.size()), bytes);
}

Result<StoredFile> ValueFileWriter::Finish() {
  WEIR_RETURN_IF_ERROR(Write(buffer_));
  return StoredFile{hasher_.Digest(), written_};
}

Result<const char*> ValueReader::ReadAhead(const FileSource& file, const StoredFile& identity,
                                           const ValuePointer& pointer) {
  if (max_ahead_bytes_ == 0) return nullptr;
  auto track = std::ranges::find(tracks_, identity.hash, &Track::file);
  if (track == tracks_.end()) {
    if (tracks_.size() == kMaxTracks) return nullptr;
    track = tracks_.insert(track, {.file = identity.hash});
  }
  const std::uint64_t offset = pointer.offset;
  const std::uint64_t share = std::min(kMaxAheadBytes, max_ahead_bytes_ / tracks_.size());
  // Values that are dead, or of another window, leave gaps.
  if (offset < track->end || offset > track->end + share / 2) track->start = offset;
  track->end = offset + pointer.stored_size;

  if (offset < track->ahead_offset || track->end > track->ahead_offset + track->ahead.size()) {
    // It goes no further ahead than it has come, so at most half of what it reads is in vain.
    const std::uint64_t size = std::min({share, offset - track->start, identity.size - offset});
    if (size < 2 * pointer.stored_size) return nullptr;
    BulkVector<char> ahead = std::exchange(track->ahead, {});
    if (ahead.size() != size) ahead = BulkVector<char>(size);
    WEIR_RETURN_IF_ERROR(file.ReadAt(offset, ahead));
    track->ahead = std::move(ahead);
    track->ahead_offset = offset;
  }
  return track->ahead.data() + (offset - track->ahead_offset);
}

Result<std::string_view> ValueReader::Read(const FileSource& file, const StoredFile& identity,
                                           const ValuePointer& pointer) {
  const auto damaged = [&](std::string_view how) {
    return Error(StatusCode::kCorruption, "value file '{}' is damaged: the value at byte {} {}",
                 Printable(file.path()), pointer.offset, how);
  };
  if (pointer.offset > identity.size || pointer.stored_size > identity.size - pointer.offset) {
    return damaged("is beyond its end");
  }
  const RowHeader header(pointer.row);
  char* const row = ExactRoomFor(header.bytes().size() + pointer.size, row_);
  char* const payload = row + header.bytes().copy(row, header.bytes().size());
  const bool compressed = pointer.stored_size < pointer.size;
  WEIR_ASSIGN_OR_RETURN(const char* stored, ReadAhead(file, identity, pointer));
  if (stored == nullptr) {
    char* const place = compressed ? ExactRoomFor(pointer.stored_size, stored_) : payload;
    WEIR_RETURN_IF_ERROR(file.ReadAt(pointer.offset, {place, pointer.stored_size}));
    stored = place;
  } else if (!compressed) {
    std::copy_n(stored, pointer.size, payload);
  }
  if (ChecksumOf({stored, pointer.stored_size}) != pointer.checksum) {
    tracks_.clear();  // What was read ahead must not answer a second try.
    return damaged("fails its checksum");
  }
  const auto size = static_cast<int>(pointer.size);
  if (compressed &&
      LZ4_decompress_safe(stored, payload, static_cast<int>(pointer.stored_size), size) != size) {
    return damaged("is malformed");
  }
  return std::string_view(row, payload + size);
}

std::size_t ValueReader::bytes() const {
  std::size_t bytes = stored_.size() + row_.size() + tracks_.capacity() * sizeof(Track);
  for (const Track& track : tracks_) bytes += track.ahead.size();
  return bytes;
}

void ValueReader::ReleaseIfLarge() {
  // Below this, mapping and clearing the memory anew would cost more than the read.
  constexpr std::size_t kMaxKeptBytes = 256 << 10;
  if (row_.size() > kMaxKeptBytes) *this = ValueReader();
}

}  // namespace weir
