#pragma once

// Windows and sessions. Most reads name one key, so each key has a small map of its own: a look-up
// skips files by their filters, and what it has read stays in memory. Scans over many keys go
// through an index. docs/formats.md has the states.

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "key_index.h"
#include "timed_key.h"
#include "weir/backend.h"
#include "weir/raw_state.h"

namespace weir::kafka {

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

  // The first scan over many keys has to go through all entries. This does a part of that, so that
  // a host can let other calls come between. True once the scan can start at once.
  Result<bool> PrepareSome(const TimedQuery& query);
  Status Scan(const TimedQuery& query, Visitor visit);

 private:
  class SegmentScan;

  TimedStore(Backend& backend, const TimedLayout& layout, RawMapState entries, KeyIndex keys,
             std::optional<RawMapState> times)
      : backend_(&backend),
        layout_(layout),
        entries_(entries),
        keys_(std::move(keys)),
        times_(times) {}

  Result<std::optional<std::string_view>> Read(const TimedKey& key) const;
  Status ScanKey(std::string_view key, const TimedQuery& query,
                 std::optional<std::string_view> after, Visitor visit) const;
  Status ScanByTime(const TimedQuery& query, Visitor visit) const;

  Backend* backend_;
  TimedLayout layout_;
  RawMapState entries_;
  KeyIndex keys_;
  std::optional<RawMapState> times_;  // Time, rank and key, for each entry.
};

}  // namespace weir::kafka
