#pragma once

#include <memory>
#include <optional>

#include "backend/catalog.h"
#include "backend/restore.h"
#include "serializers/key_hash.h"
#include "state/keyed_state.h"
#include "store/store.h"
#include "weir/backend.h"

namespace weir {

// What a Backend stands for: the rooms of one parallel instance, wired together.
class Instance {
 public:
  // `part` has the instance's identity, and its restored states.
  Instance(Part part, RestoredFiles files, StoreOptions options, bool host_checks_expiry);

  static Instance& Of(Backend& backend) { return *backend.instance_; }

  const Part identity;  // Without states and tables.
  const std::optional<FlinkKeyType> flink_key_type;
  Store store;
  StateContext context;
  Catalog catalog;
};

}  // namespace weir
