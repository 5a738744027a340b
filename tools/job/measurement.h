#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/backend.h"
#include "weir/metrics.h"

namespace weir::tool {

// The state that has, for each cleared key, the time up to which a time filter skips its rows. Its
// writes are no outcomes of events.
inline constexpr std::string_view kCleared = "cleared";

// Of one result. Their sum does not depend on their order.
std::uint64_t DigestOf(std::string_view key, std::string_view value);

// A column that changes in most rows that the content filter compares with a stored one.
struct VolatileColumn {
  std::string name;
  std::uint64_t changes = 0;
  std::uint64_t compared = 0;
  std::uint64_t unchanged_without = 0;  // Rows, if neither it nor those before it were content.
};

// What one run of a job did, summed over its instances.
struct Measurement {
  void Add(const Metrics& metrics, const Load& load, KeyGroupRange groups);
  void Add(const Backend& backend) { Add(backend.metrics(), backend.load(), backend.groups()); }

  // Counts a key of the final state.
  void AddKey(std::string_view key, std::string_view value);

  // Whether two runs over the same events came to the same outcomes, windows and state.
  bool HasResultsOf(const Measurement& other) const;

  std::chrono::nanoseconds median_pause() const { return pauses[pauses.size() / 2]; }
  std::uint64_t disk_bytes_written() const { return bytes_drained + bytes_compacted; }
  // These two are not finite if there was nothing to divide by.
  double write_amplification() const;
  double events_per_second() const;

  std::uint64_t events = 0;
  std::uint64_t keys = 0;
  std::uint64_t written = 0;
  std::uint64_t skipped_unchanged = 0;
  std::uint64_t skipped_stale = 0;
  std::uint64_t state_digest = 0;
  std::vector<VolatileColumn> volatile_columns;

  // Of an input that can delete.
  struct Removals {
    std::uint64_t deleted = 0;
    std::uint64_t truncates = 0;
    std::uint64_t moved = 0;  // Updates that also took their row from another key.

    friend bool operator==(const Removals&, const Removals&) = default;
  };
  std::optional<Removals> removals;

  struct Windows {
    std::uint64_t closed = 0;
    std::uint64_t late = 0;
    std::uint64_t digest = 0;  // Of the closed ones, in any order.

    friend bool operator==(const Windows&, const Windows&) = default;
  };
  std::optional<Windows> windows;

  // As in Metrics.
  std::uint64_t bytes_offered = 0;
  std::uint64_t bytes_accepted = 0;
  std::uint64_t bytes_to_rocksdb = 0;
  std::uint64_t bytes_drained = 0;
  std::uint64_t bytes_compacted = 0;
  std::uint64_t remote_reads = 0;
  std::uint64_t remote_retries = 0;
  std::uint64_t bytes_fetched = 0;
  std::uint64_t evictions = 0;
  std::chrono::nanoseconds disk_wait_time{0};
  std::chrono::nanoseconds stall_time{0};
  std::chrono::nanoseconds compaction_cpu_time{0};
  std::chrono::nanoseconds elapsed{0};

  // For each snapshot, the longest that a writer took to freeze. Sorted, and never empty.
  std::vector<std::chrono::nanoseconds> pauses;
  std::uint64_t snapshot_bytes = 0;
  std::uint64_t collector_failures = 0;
  std::string last_snapshot;                  // Its URI, if snapshots were stored.
  std::chrono::nanoseconds snapshot_wait{0};  // Of the input, for earlier snapshots to finish.

  // As in Load. A salted key has one entry, with the weight of all its sub-keys.
  GroupLoad total_load;
  std::vector<GroupLoad> group_loads;  // Of every key group.
  std::vector<HotKey> hot_by_operations;
  std::vector<HotKey> hot_by_bytes;
};

}  // namespace weir::tool
