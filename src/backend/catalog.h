#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/state_rules.h"
#include "state/descriptors.h"
#include "state/keyed_state.h"
#include "state/operator_state.h"
#include "timers/timer_storage.h"

namespace weir {

// An instance's states by name: those that were declared, and those that were restored and are
// carried into later snapshots until someone declares or drops them.
class Catalog {
 public:
  Catalog(StateContext& context, TimerStorage& timers, Schema key_schema,
          std::vector<StoredState> restored, std::vector<OperatorPiece> restored_operator_state);

  // The result is of the class that belongs to the descriptor's kind.
  Result<KeyedState*> DeclareKeyed(const StateDescriptor& descriptor, const Migration& migrate);
  Result<OperatorState*> DeclareOperator(const StateDescriptor& descriptor,
                                         const Migration& migrate);

  Status Amend(const StateDescriptor& descriptor);
  Status Drop(std::string_view owner, std::string_view name);

  std::vector<StateDescriptor> descriptors() const;
  std::vector<StateMetrics> metrics() const;

  // These three are what a freeze needs. The first two are cheap while no state comes or goes.
  std::shared_ptr<const std::vector<StoredState>> keyed_states();
  std::shared_ptr<const RowRules> rules();
  std::vector<OperatorPiece> ShareOperatorState();

  // Fails unless there is such a keyed state or timer queue.
  Result<std::vector<StoredState>> FindKeyed(std::string_view owner, std::string_view name) const;

 private:
  // At most one member is not empty.
  struct Slot {
    const StateDescriptor& descriptor() const;

    std::unique_ptr<KeyedState> keyed;
    std::unique_ptr<OperatorState> unkeyed;
    std::vector<StoredState> restored_keyed;
    std::vector<OperatorPiece> restored_unkeyed;
  };

  Result<Slot*> Admit(const StateDescriptor& descriptor);
  Status Adopt(const std::vector<StoredState>& restored, const StateDescriptor& declared,
               const Migration& migrate);
  Result<const Slot*> Find(std::string_view owner, std::string_view name) const;
  std::vector<StoredState> StoredFormOf(const Slot& slot) const;

  StateContext& context_;
  TimerStorage& timers_;
  const Schema key_schema_;
  std::map<StateId, Slot> slots_;
  std::vector<Slot> dropped_;  // Handles may still point to them.

  std::shared_ptr<const std::vector<StoredState>> keyed_states_;  // Null when out of date.
  std::size_t states_with_filter_times_ = 0;
  std::optional<StateRules> rules_;
};

}  // namespace weir
