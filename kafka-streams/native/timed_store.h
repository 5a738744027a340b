#pragma once

// Windows and sessions. Most reads name one key, so each key has a small map of its own: a look-up
// skips files by their filters, and what it has read stays in memory. Scans over many keys go
// through an index. docs/formats.md has the states.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "weir/backend.h"
#include "weir/raw_state.h"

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

class TimedStore {
 public:
  // It must not use the store. False ends the scan.
  using Visitor = FunctionRef<bool(const TimedKey& key, std::string_view value)>;

  static Result<TimedStore> Open(Backend& backend, const TimedLayout& layout);

  Result<std::optional<std::string_view>> Get(const TimedKey& key);

  // No value removes the entry.
  Status Put(const TimedKey& key, std::optional<std::string_view> value);

  // Lets drains and compaction drop the entries before this time. Until they have, reads see them.
  void ExpireBefore(std::int64_t time) const;

  Status Scan(const TimedQuery& query, Visitor visit);

 private:
  class SegmentScan;

  TimedStore(Backend& backend, const TimedLayout& layout, RawMapState entries, RawMapState keys,
             std::optional<RawMapState> times)
      : backend_(&backend), layout_(layout), entries_(entries), keys_(keys), times_(times) {}

  Status EnterSegment(std::int64_t segment) const;
  Result<std::optional<std::string_view>> Read(const TimedKey& key) const;
  Status IndexKey(const TimedKey& key);
  void NoteIndexed(const TimedKey& key);
  Status ScanKey(std::string_view key, const TimedQuery& query,
                 std::optional<std::string_view> after, Visitor visit) const;
  Status ScanByTime(const TimedQuery& query, Visitor visit) const;

  Backend* backend_;
  TimedLayout layout_;
  RawMapState entries_;
  // In the namespace of each segment, the keys that have had an entry there. In the empty one, the
  // segments.
  RawMapState keys_;
  std::optional<RawMapState> times_;  // Time, rank and key, for each entry.

  // What is known to be in `keys_`. A write mostly follows a read of its key.
  std::string indexed_key_;
  std::optional<std::int64_t> indexed_segment_;
  std::optional<std::int64_t> listed_segment_;
};

}  // namespace weir::kafka
