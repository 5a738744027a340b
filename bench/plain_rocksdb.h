#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "bench/harness.h"
#include "weir/function_ref.h"

namespace weir::bench {

// The peer: a well-configured RocksDB database, laid out as Flink does it, with a column family for
// each state. It has no WAL, Bloom filters in tables and memtables, and LZ4. Memtables and cache
// share the given memory.
class PlainRocksDb {
 public:
  static constexpr int kKeyGroups = 128;

  PlainRocksDb(std::size_t memory, int states);
  ~PlainRocksDb();

  // The key group in one byte, then the key.
  static std::string KeyOf(std::uint64_t key);

  // The view is valid until the next Get().
  std::optional<std::string_view> Get(int state, std::string_view key);
  void Put(int state, std::string_view key, std::string_view value);
  void Delete(int state, std::string_view key);
  // Appends a comma and the element, by the merge operator that Flink's lists use.
  void Append(int state, std::string_view key, std::string_view element);

  // These two go through a write batch, which Scan() and the flushes apply first.
  void PutLater(int state, std::string_view key, std::string_view value = {});
  void DeleteLater(int state, std::string_view key);

  // From `from` on, within `prefix`, until `visit` returns false.
  void Scan(int state, std::string_view prefix, std::string_view from,
            FunctionRef<bool(std::string_view key, std::string_view value)> visit);

  // What a checkpoint does to the memtables.
  void Flush(bool wait);
  // Flushes, and waits for compaction.
  void Settle();

 private:
  struct Parts;
  Scratch directory_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weir::bench
