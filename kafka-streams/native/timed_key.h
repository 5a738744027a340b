#pragma once

// How the entries of windows and sessions are named, and asked for.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weir::kafka {

// A window's time is its start, and its rank tells duplicates apart. A session's time is its end,
// and its rank is its start.
struct TimedKey {
  std::string_view key;
  std::int64_t time = 0;
  std::int64_t rank = 0;
};

struct TimedLayout {
  std::int64_t segment = 1;  // See Order::kBySegment.
  bool has_ranks = false;    // If not, all are zero.
  bool has_time_index = false;
};

struct TimedQuery {
  enum class Order : std::uint8_t {
    // By time divided by the segment, and then by the bytes of key, time and rank together, which
    // is the order of Kafka's cache.
    kBySegment,
    kByTime,  // By time, rank and key. It needs the time index.
  };

  bool has_one_key() const { return first_key && first_key == last_key; }

  // All bounds are inclusive. REQUIRES: earliest >= 0
  std::optional<std::string_view> first_key;
  std::optional<std::string_view> last_key;
  std::int64_t earliest = 0;
  std::int64_t latest = INT64_MAX;
  std::int64_t highest_rank = INT64_MAX;

  Order order = Order::kBySegment;
  bool backwards = false;
  std::optional<TimedKey> after;  // The last entry of the page before.
  std::size_t limit = 1;
};

}  // namespace weir::kafka
