#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weir/backend.h"
#include "weir/raw_state.h"

namespace weir::kafka {

// Values in the order of their keys' bytes: one map, under the backend's empty key.
class KeyValueStore {
 public:
  // `sampled_keys` is what that method gave when the backend's snapshot was taken.
  static Result<KeyValueStore> Open(Backend& backend, std::int64_t sampled_keys);

  Result<std::optional<std::string_view>> Get(std::string_view key) const {
    return entries_.Get(key);
  }

  // No value removes the key.
  Status Put(std::string_view key, std::optional<std::string_view> value);

  // From `from` up to, but not including, `to`.
  Status Scan(std::string_view from, std::optional<std::string_view> to, bool backwards,
              RawMapState::Visitor visit) const;

  // Exact up to about two thousand, within a tenth or so at ten thousand, and closer beyond.
  Result<std::int64_t> EstimateCount() const;
  std::int64_t sampled_keys() const { return sampled_keys_; }

 private:
  KeyValueStore(RawMapState entries, std::int64_t sampled_keys)
      : entries_(entries), sampled_keys_(sampled_keys) {}

  RawMapState entries_;
  std::int64_t sampled_keys_;
};

}  // namespace weir::kafka
