#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "weir/backend.h"

namespace weir::kafka {

// The state that holds a store's data. Its host data is the store's description.
inline constexpr std::string_view kEntries = "entries";

// A row is written at its own time, and so expires once the clock has passed that.
inline StateDescriptor ExpiringMap(std::string_view name) {
  return {.name = std::string(name),
          .kind = StateKind::kMap,
          .ttl = Ttl{.duration = 1, .domain = TimeDomain::kEventTime}};
}

// A store is one backend. Kafka has partitioned its keys already, so it has one group.
inline BackendOptions StoreOptions(std::string directory, std::string store_name) {
  return {.directory = std::move(directory),
          .operator_id = std::move(store_name),
          .key_groups = 1,
          .host_checks_expiry = true};
}

}  // namespace weir::kafka
