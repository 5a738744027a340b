#include "key_value_store.h"

#include <algorithm>

#include "store_options.h"

namespace weir::kafka {
namespace {

// To count a key, a write must first read it. So only one key in so many is counted.
constexpr std::uint32_t kKeysPerSample = 64;
constexpr std::int64_t kMaxScannedKeys = 4096;

bool IsSampled(std::string_view key) { return Xxh3KeyGroup(key, kKeysPerSample) == 0; }

}  // namespace

Result<KeyValueStore> KeyValueStore::Open(Backend& backend, std::int64_t sampled_keys) {
  WEIR_ASSIGN_OR_RETURN(const auto entries,
                        RawMapState::Declare(backend, {.name = std::string(kEntries)}));
  WEIR_RETURN_IF_ERROR(backend.SetKey({}));
  return KeyValueStore(entries, sampled_keys);
}

Status KeyValueStore::Put(std::string_view key, std::optional<std::string_view> value) {
  int change = 0;
  if (IsSampled(key)) {
    WEIR_ASSIGN_OR_RETURN(const auto former, entries_.Get(key));
    change = int{value.has_value()} - int{former.has_value()};
  }
  WEIR_RETURN_IF_ERROR(value ? entries_.PutIfChanged(key, *value) : entries_.Remove(key));
  sampled_keys_ += change;
  return {};
}

Status KeyValueStore::Scan(std::string_view from, std::optional<std::string_view> to,
                           bool backwards, RawMapState::Visitor visit) const {
  return backwards ? entries_.ForEachBackwards(from, to, visit) : entries_.ForEach(from, to, visit);
}

Result<std::int64_t> KeyValueStore::EstimateCount() const {
  const std::int64_t estimate = sampled_keys_ * kKeysPerSample;
  if (estimate > kMaxScannedKeys) return estimate;
  std::int64_t count = 0;
  WEIR_RETURN_IF_ERROR(entries_.ForEach(
      [&](std::string_view, std::string_view) { return ++count < 2 * kMaxScannedKeys; }));
  return count;
}

}  // namespace weir::kafka
