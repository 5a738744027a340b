#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "weir/key_groups.h"

namespace weir {

struct StateMetrics {
  std::string owner;
  std::string name;
  std::uint64_t written = 0;
  std::uint64_t skipped_unchanged = 0;
  std::uint64_t skipped_stale = 0;
};

// Counts since the backend was opened, and its size now.
struct Metrics {
  std::vector<StateMetrics> states;

  // The way of a write to the disk. The first two count the application's keys and values.
  std::uint64_t bytes_offered = 0;     // In all writes.
  std::uint64_t bytes_accepted = 0;    // In those that passed their filters.
  std::uint64_t bytes_to_rocksdb = 0;  // In the rows that RocksDB was handed, before compression.
  std::uint64_t bytes_drained = 0;     // In the files that drains wrote.
  std::uint64_t bytes_compacted = 0;   // In the files that compaction wrote.

  std::uint64_t memory_reads = 0;  // Answered without looking at a file.
  std::uint64_t disk_reads = 0;    // Look-ups and scans of files, cached or not.
  std::uint64_t rows_skipped = 0;  // Deleted or outdated rows that those scans stepped over.

  std::uint64_t drains = 0;
  std::uint64_t compactions = 0;
  std::uint64_t stalls = 0;  // Times that the writer had to wait for a drain.
  std::chrono::nanoseconds stall_time{0};
  std::chrono::nanoseconds drain_cpu_time{0};
  std::chrono::nanoseconds compaction_cpu_time{0};

  // Resident, for rows and timers. The cache belongs to the budget.
  std::uint64_t memory_bytes = 0;
  // In its files, wherever those are.
  std::uint64_t disk_bytes = 0;
  std::uint64_t disk_files = 0;
  std::uint64_t disk_rows = 0;  // Deleted and outdated ones included.

  // What of those is only in a store now. A file counts until all of it is here and checked.
  std::uint64_t remote_bytes = 0;
  std::uint64_t remote_files = 0;
  std::uint64_t remote_reads = 0;    // Requests, also those in the background.
  std::uint64_t remote_retries = 0;  // After a failure, a delay or damage.
  std::uint64_t bytes_fetched = 0;
  std::uint64_t evictions = 0;                 // Times that a file left the disk.
  std::chrono::nanoseconds disk_wait_time{0};  // For room within the DiskBudget.
};

struct HotKey {
  std::string key;
  KeyGroup group = 0;
  std::uint64_t weight = 0;  // Operations or bytes, estimated from a sample.
};

struct GroupLoad {
  std::uint64_t operations = 0;
  std::uint64_t bytes = 0;
};

// Where the work went since the backend was opened. An operation is a call on a keyed state or a
// timer queue; bytes are those offered in writes.
struct Load {
  GroupLoad total;
  std::vector<GroupLoad> groups;      // Exact, for each owned group in order.
  std::vector<HotKey> by_operations;  // Hottest first.
  std::vector<HotKey> by_bytes;
};

}  // namespace weir
