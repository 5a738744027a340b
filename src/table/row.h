#pragma once

// What is stored under a key. No bytes at all mean that the row is deleted.
//
//   row      = flags u8 | stamp (if kStamped) | payload
//   payload  = the value                                      for a value or map entry
//            | { sized element | stamp (if kStamped) }        for a list's fragment
//            | { clock u8 | time }                            for a side row
//            | nothing                                        for a timer
//
// A stamp is the time from which a TTL counts. A list row carries the latest of its elements'.
// Refreshing a large value would rewrite it, so its row takes a lease instead: a stamp that lies
// ahead, while the true one goes to the small side row. A row's stamp is thus never too early, and
// compaction can judge each row alone.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/coding.h"

namespace weir {

struct Row {
  static constexpr std::uint8_t kStamped = 1;
  static constexpr std::uint8_t kLeased = 2;
  static constexpr std::uint8_t kIndirect = 8;  // Only in files; see value_file.h.
  static constexpr std::uint8_t kList = 16;
  static constexpr std::uint8_t kListOfFormat1 = 4;  // It has a count of chunks before its payload.

  // Nullopt for a deleted or malformed row.
  static std::optional<Row> Parse(std::string_view bytes) {
    ByteReader in(bytes);
    Row row;
    row.flags = in.BigEndian<std::uint8_t>();
    if (row.stamped()) row.stamp = in.Time();
    if ((row.flags & kListOfFormat1) != 0) [[unlikely]] {
      in.Bytes(sizeof(std::uint64_t));
      row.flags ^= kListOfFormat1 | kList;
    }
    row.payload = in.rest();
    if (!in.ok() || (row.flags & ~(kStamped | kLeased | kList)) != 0) return std::nullopt;
    return row;
  }

  bool stamped() const { return (flags & kStamped) != 0; }
  bool leased() const { return (flags & kLeased) != 0; }
  bool is_list() const { return (flags & kList) != 0; }

  std::uint8_t flags = 0;
  std::int64_t stamp = 0;
  std::string_view payload;
};

// The final watermark. What is written then outlives every TTL, until a restore starts time again.
inline constexpr std::int64_t kEndOfTime = INT64_MAX;

inline bool IsStamped(std::string_view row) {
  return row.size() > kTimeBytes && (row[0] & Row::kStamped) != 0;
}
// REQUIRES: IsStamped(row)
inline std::int64_t StampOf(std::string_view row) { return LoadTime(&row[1]); }

inline bool IsIndirect(std::string_view row) {
  return !row.empty() && (row[0] & Row::kIndirect) != 0;
}

// The bytes of a row before its payload.
class RowHeader {
 public:
  explicit RowHeader(const Row& row) {
    bytes_[0] = static_cast<char>(row.flags);
    if (row.stamped()) {
      StoreTime(row.stamp, &bytes_[size_]);
      size_ += kTimeBytes;
    }
  }

  std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 1 + kTimeBytes> bytes_;
  std::size_t size_ = 1;
};

// The header of a row without flags.
inline constexpr std::string_view kPlainHeader("\0", 1);

// REQUIRES: the row has that header.
inline std::string_view PlainPayload(std::string_view row) {
  return {row.data() + 1, row.size() - 1};
}

struct ListElement {
  std::string_view bytes;
  std::int64_t stamp = 0;
};

inline ListElement ReadElement(ByteReader& in, bool stamped) {
  const std::string_view bytes = in.Sized();
  return {bytes, stamped ? in.Time() : 0};
}

inline void AppendElement(const ListElement& element, bool stamped, std::string& out) {
  AppendSized(element.bytes, out);
  if (stamped) AppendTime(element.stamp, out);
}

// For buffers that are kept from call to call, and that one huge value must not leave huge.
inline constexpr std::size_t kLargeRowBytes = 64 << 10;

// No LZ4 block unpacks to more than so many times its size.
inline constexpr std::uint64_t kMaxLz4Ratio = 255;
inline void ReleaseIfLarge(std::string& buffer) {
  if (buffer.capacity() > kLargeRowBytes) std::string().swap(buffer);
}

// Stamps below it have expired. The default expires nothing.
struct Cutoff {
  static Cutoff At(std::int64_t clock, std::int64_t duration) {
    std::int64_t last_expired = 0;
    return __builtin_sub_overflow(clock, duration, &last_expired) ? Cutoff()
                                                                  : Cutoff{last_expired + 1};
  }

  bool Expires(std::int64_t stamp) const { return stamp < first_live; }
  bool Expires(const Row& row) const { return row.stamped() && Expires(row.stamp); }

  std::int64_t first_live = INT64_MIN;
};

// The row without what has expired, which may be nothing at all. It points into `bytes` or
// `scratch`. A malformed row stays as it is, for its reader to report.
std::string_view WithoutExpired(std::string_view bytes, Cutoff cutoff, std::string& scratch);

}  // namespace weir
