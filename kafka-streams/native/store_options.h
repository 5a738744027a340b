#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "weir/backend.h"

namespace weir::kafka {

// The state that holds a store's data. Its host data is the store's description.
inline constexpr std::string_view kEntries = "entries";

// A store is one backend. Kafka has partitioned its keys already, so it has one group.
inline BackendOptions StoreOptions(std::string directory, std::string store_name) {
  return {.directory = std::move(directory),
          .operator_id = std::move(store_name),
          .key_groups = 1,
          .host_checks_expiry = true};
}

}  // namespace weir::kafka
