#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/function_ref.h"
#include "weir/key_groups.h"
#include "weir/metrics.h"
#include "weir/status.h"

namespace weir::baseline {

struct DatabaseOptions {
  std::string directory;
  std::size_t memory = 0;  // Half for memtables, and half for the block cache.
  int states = 1;
  std::uint32_t key_groups = 128;
  bool expires = false;  // Each value starts with a time, for ExpireUpTo().
  int first_expiring_state = 0;
  std::function<void(const Status&)> on_failure;
};

// What Weir is compared with: a well-configured RocksDB database, laid out as Flink does it, with a
// column family for each state. It has no WAL, Bloom filters in tables and memtables, and LZ4.
//
// A call that fails finds nothing and leaves its cause in status(), so look there before using a
// result. For one thread at a time.
class Database {
 public:
  Database();
  ~Database();

  // One of these must succeed before any other call. The second links the files of `source`, and
  // deletes what lies outside `groups`, as Flink does to rescale.
  Status Open(const DatabaseOptions& options);
  Status OpenPartOf(Database& source, KeyGroupRange groups, const DatabaseOptions& options);

  // The first failure.
  const Status& status() const;

  // A stored key is the group, in one byte or two, and then the key.
  std::string KeyOf(KeyGroup group, std::string_view key) const;
  KeyGroup GroupOf(std::string_view stored_key) const;
  std::size_t group_bytes() const { return group_bytes_; }

  // The view is valid until the next Get().
  std::optional<std::string_view> Get(int state, std::string_view key);
  // Visits the values that exist, in the order of `keys`.
  void MultiGet(int state, std::span<const std::string> keys,
                FunctionRef<void(std::size_t index, std::string_view value)> visit);
  void Put(int state, std::string_view key, std::string_view value);
  void Delete(int state, std::string_view key);
  // Appends a comma and the element, by the merge operator that Flink's lists use.
  void Append(int state, std::string_view key, std::string_view element);

  // These two go through a write batch, which Scan() and the flushes apply first.
  void PutLater(int state, std::string_view key, std::string_view value = {});
  void DeleteLater(int state, std::string_view key);

  // From `from` on, within `prefix`, until `visit` returns false. It does not see later writes.
  void Scan(int state, std::string_view prefix, std::string_view from,
            FunctionRef<bool(std::string_view key, std::string_view value)> visit);

  // Lets compaction drop the values of this time and earlier.
  void ExpireUpTo(std::int64_t time);

  // Flushes, and returns the bytes that Flink would upload for an incremental checkpoint: the
  // tables that the last one lacked, and all other files.
  std::uint64_t Checkpoint();

  void Flush(bool wait);
  // Flushes, and waits for compaction.
  void Settle();
  void CompactAll();

  std::uint64_t DiskBytes() const;

  // The bytes from `bytes_to_rocksdb` on, stalls and compaction's CPU time, since the last call.
  Metrics TakeMetrics();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::size_t group_bytes_ = 1;
};

}  // namespace weir::baseline
