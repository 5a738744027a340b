#pragma once

#include <memory>
#include <optional>

#include "backend/catalog.h"
#include "backend/restore.h"
#include "hot/storage.h"
#include "serializers/key_hash.h"
#include "state/keyed_state.h"
#include "timers/timer_storage.h"
#include "weir/backend.h"

namespace weir {

// What a Backend stands for: the rooms of one parallel instance, wired together.
class Instance {
 public:
  Instance(const Identity& target, RestorePlan plan, RestoredFiles files, StorageOptions options,
           bool host_checks_expiry);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { storage.Close(); }  // While it is open, other threads may reach the catalog.

  static Instance& Of(Backend& backend) { return *backend.instance_; }

  // Call it before the storage is frozen.
  Status ApplyWrites() {
    WEIR_RETURN_IF_ERROR(context.row_writes.Apply());
    return timers.writes().Apply();
  }

  const Identity identity;
  const std::optional<FlinkKeyType> flink_key_type;
  TimerStorage timers{storage};
  Storage storage;
  StateContext context;
  Catalog catalog;
};

}  // namespace weir
