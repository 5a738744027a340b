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
inline constexpr std::size_t kMaxKeyBytes = std::size_t{1} << 20;  // Namespaces and map keys too.
inline constexpr std::size_t kMaxValueBytes = std::size_t{256} << 20;  // List elements too.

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

  friend bool operator==(const StateDescriptor&, const StateDescriptor&) = default;
};

// Appends to `out` the present form of one value that was stored under another value schema.
using Migration =
    std::function<Status(const StateDescriptor& stored, std::string_view value, std::string& out)>;

}  // namespace weir
