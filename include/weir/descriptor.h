#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/schema.h"
#include "weir/status.h"

namespace weir {

// Longer input is refused with kLimitExceeded.
inline constexpr std::size_t kMaxValueBytes = std::size_t{256} << 20;  // List elements too.
inline constexpr std::size_t kMaxKeyBytes = kMaxValueBytes;  // Namespaces and map keys too.

// Snapshots record these two enums, so the numbers are fixed.
enum class StateKind : std::uint8_t {
  kValue = 0,
  kList = 1,
  kMap = 2,
  kReducing = 3,
  kAggregating = 4,
  kEventTimers = 5,
  kProcessingTimers = 6,
  kSplitList = 7,
  kUnionList = 8,
  kBroadcastMap = 9,
};

enum class TimeDomain : std::uint8_t { kEventTime = 0, kProcessingTime = 1 };

// A value, list element or map entry expires when its domain's clock reaches the time of its last
// write plus `duration`. docs/time.md has the rules, also for changing a TTL across a restore.
struct Ttl {
  std::int64_t duration = 0;  // Positive, in the unit of the host's clock.
  TimeDomain domain = TimeDomain::kProcessingTime;
  bool refresh_on_read = false;

  friend bool operator==(const Ttl&, const Ttl&) = default;
};

// What becomes of the fields that restored values have and the declared type lacks. A type that
// both loses and gains fields must account for each that it loses, as a rename would look the same.
// Stored fields are named by their paths, such as "amount", "offer.price" or "items[].count". Those
// that the stored type does not have are passed over, so the lists can stay for later restores.
struct FieldChanges {
  struct Rename {
    std::string from;
    std::string to;  // The new name in the same struct.

    friend bool operator==(const Rename&, const Rename&) = default;
  };

  std::vector<Rename> renamed;
  std::vector<std::string> dropped;

  friend bool operator==(const FieldChanges&, const FieldChanges&) = default;
};

// All that is stored about a state. Typed handles fill in the kind and the schemas of their types.
struct StateDescriptor {
  // Together they identify the state, so two owners may use the same name. Tools show "owner/name".
  std::string owner;
  std::string name;

  StateKind kind = StateKind::kValue;
  Schema value_schema;      // Of a value, an accumulator, a list element or a map's value.
  Schema map_key_schema;    // Of maps only.
  Schema namespace_schema;  // The empty namespace is valid whatever this says.
  std::optional<Ttl> ttl;

  // Fields by which queries can skip files: "key" or "value" for a scalar, or a path such as
  // "key.0" or "value.offer.price".
  std::vector<std::string> indexed_fields;

  // Anything that the host wants back after a restore, such as its own serializer's settings.
  std::string host_data;

  // Guides the first declaration after a restore, and is not stored.
  FieldChanges field_changes;

  friend bool operator==(const StateDescriptor&, const StateDescriptor&) = default;
};

// Appends to `out` the present form of one value that was stored under another value schema.
using Migration =
    std::function<Status(const StateDescriptor& stored, std::string_view value, std::string& out)>;

}  // namespace weir
