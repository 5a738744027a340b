#pragma once

// What descriptors may say, and which changes to them a restore may bring.

#include <string>
#include <string_view>

#include "table/stored_key.h"
#include "weir/descriptor.h"

namespace weir {

inline constexpr std::size_t kMaxNameBytes = 64 << 10;

inline bool IsTimerKind(StateKind kind) {
  return kind == StateKind::kEventTimers || kind == StateKind::kProcessingTimers;
}
inline bool IsOperatorKind(StateKind kind) { return kind >= StateKind::kSplitList; }
inline Family FamilyOf(StateKind kind) {
  return IsTimerKind(kind) ? Family::kTimers : Family::kRows;
}

inline StateId StateIdOf(const StateDescriptor& state) {
  return StateIdOf(state.owner, state.name);
}

// "owner/name", or the name alone if the owner is empty.
std::string FullName(std::string_view owner, std::string_view name);
inline std::string FullName(const StateDescriptor& state) {
  return FullName(state.owner, state.name);
}

// "value state", "event-time timers" and so on.
std::string_view DescribeKind(StateKind kind);

// For messages: the kind, the schemas, the TTL and the indexed fields.
std::string DescribeState(const StateDescriptor& state);

// Without what only guides a declaration.
inline StateDescriptor AsStored(StateDescriptor declared) {
  declared.field_changes = {};
  return declared;
}

Status ValidateDescriptor(const StateDescriptor& state, const Schema& key_schema);

// How values stored under one descriptor become values of the other: an empty function if they
// need no change. Fails with kIncompatible, showing both.
Result<Migration> PlanMigration(const StateDescriptor& stored, const StateDescriptor& declared,
                                const Migration& migrate);

// A keyed state or timer queue as a snapshot has it. Instances that declare a state at different
// times may leave it with different descriptors in different groups.
struct StoredState {
  StateDescriptor descriptor;
  KeyGroupRange groups;
  bool has_filter_times = false;  // A time filter was used, so clearing must look for side rows.
};

}  // namespace weir
