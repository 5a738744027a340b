#pragma once

// Times as bytes, big-endian, so that those from zero up sort by their bytes.

#include <endian.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "timed_key.h"
#include "weir/raw_state.h"

namespace weir::kafka {

inline constexpr std::size_t kTimeBytes = sizeof(std::int64_t);

// A time, perhaps with a rank.
class TimeBytes {
 public:
  explicit TimeBytes(std::uint64_t time) : words_{htobe64(time)}, size_(kTimeBytes) {}
  TimeBytes(const TimedKey& key, const TimedLayout& layout)
      : words_{htobe64(key.time), htobe64(key.rank)}, size_(SizeIn(layout)) {}

  // Sorts after all with this time. REQUIRES: time >= 0
  static TimeBytes After(std::int64_t time) {
    return TimeBytes(static_cast<std::uint64_t>(time) + 1);
  }

  static std::size_t SizeIn(const TimedLayout& layout) {
    return layout.has_ranks ? 2 * kTimeBytes : kTimeBytes;
  }

  std::string_view view() const { return {reinterpret_cast<const char*>(words_.data()), size_}; }
  std::string Before(std::string_view rest) const { return std::string(view()).append(rest); }

 private:
  std::array<std::uint64_t, 2> words_;
  std::size_t size_;
};

// Zero if the bytes are too few.
inline std::int64_t LoadTime(std::string_view bytes) {
  std::uint64_t word = 0;
  if (bytes.size() >= kTimeBytes) std::memcpy(&word, bytes.data(), kTimeBytes);
  return static_cast<std::int64_t>(be64toh(word));
}

inline TimedKey Decode(std::string_view key, std::string_view time_bytes) {
  const bool has_rank = time_bytes.size() > kTimeBytes;
  return {key, LoadTime(time_bytes), has_rank ? LoadTime(time_bytes.substr(kTimeBytes)) : 0};
}

inline bool Admits(const TimedQuery& query, std::string_view key) {
  return (!query.first_key || key >= *query.first_key) &&
         (!query.last_key || key <= *query.last_key);
}

// The map keys from `from` up to, but not including, `to`.
struct Span {
  // Leaves those that a scan has yet to reach when it has come to `position`.
  void SkipTo(std::string_view position, bool backwards) {
    if (backwards && (!to || position < *to)) to = position;
    if (!backwards && position >= from) from.assign(position).push_back('\0');
  }

  Status Scan(const RawMapState& map, bool backwards, RawMapState::Visitor visit) const {
    if (to && from >= *to) return {};
    return backwards ? map.ForEachBackwards(from, to, visit) : map.ForEach(from, to, visit);
  }

  std::string from;
  std::optional<std::string> to;
};

inline Span SpanOfTimes(const TimedQuery& query) {
  return {TimeBytes(query.earliest).Before({}), TimeBytes::After(query.latest).Before({})};
}

// To a backend, the highest time is the end of all time.
inline std::int64_t Finite(std::int64_t time) {
  return std::clamp<std::int64_t>(time, 0, INT64_MAX - 1);
}

// The last time that has the same quotient. REQUIRES: time >= 0
inline std::int64_t EndOfInterval(std::int64_t time, std::int64_t interval) {
  const std::int64_t rest = interval - 1 - time % interval;
  return time > INT64_MAX - rest ? INT64_MAX : time + rest;
}

}  // namespace weir::kafka
