#pragma once

#include <memory>
#include <optional>

#include "backend/catalog.h"
#include "backend/restore.h"
#include "hot/storage.h"
#include "serializers/key_hash.h"
#include "state/keyed_state.h"
#include "weir/backend.h"

namespace weir {

// What a Backend stands for: the rooms of one parallel instance, wired together.
class Instance {
 public:
  Instance(const Identity& target, RestorePlan plan, RestoredFiles files, StorageOptions options,
           bool host_checks_expiry);

  static Instance& Of(Backend& backend) { return *backend.instance_; }

  const Identity identity;
  const std::optional<FlinkKeyType> flink_key_type;
  Storage storage;
  StateContext context;
  Catalog catalog;
};

}  // namespace weir
