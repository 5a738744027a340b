// Where the public handles find the states that they stand for.

#include "backend/instance.h"
#include "base/error.h"
#include "serializers/type.h"
#include "state/keyed_list.h"
#include "state/keyed_map.h"
#include "state/keyed_value.h"
#include "timers/timers.h"
#include "weir/operator_state.h"
#include "weir/write_filter.h"

namespace weir {
namespace {

template <typename State>
Result<State*> DeclareKeyed(Backend& backend, const StateDescriptor& descriptor,
                            const Migration& migrate) {
  Instance& instance = Instance::Of(backend);
  WEIR_ASSIGN_OR_RETURN(KeyedState * state, instance.storage.Call([&] {
    return instance.catalog.DeclareKeyed(descriptor, migrate);
  }));
  return static_cast<State*>(state);
}

Result<OperatorState*> DeclareOperator(Backend& backend, const StateDescriptor& descriptor,
                                       const Migration& migrate) {
  Instance& instance = Instance::Of(backend);
  return instance.storage.Call(
      [&] { return instance.catalog.DeclareOperator(descriptor, migrate); });
}

}  // namespace

Result<RawValueState> RawValueState::Declare(Backend& backend, const StateDescriptor& descriptor,
                                             const Migration& migrate) {
  if (descriptor.kind != StateKind::kValue && descriptor.kind != StateKind::kReducing &&
      descriptor.kind != StateKind::kAggregating) {
    return Error(StatusCode::kInvalidArgument,
                 "state {}: a single value must be of kind value, reducing or aggregating",
                 Quote(FullName(descriptor)));
  }
  WEIR_ASSIGN_OR_RETURN(auto* state, DeclareKeyed<KeyedValue>(backend, descriptor, migrate));
  return RawValueState(state);
}

Result<RawListState> RawListState::Declare(Backend& backend, StateDescriptor descriptor,
                                           const Migration& migrate) {
  descriptor.kind = StateKind::kList;
  WEIR_ASSIGN_OR_RETURN(auto* state, DeclareKeyed<KeyedList>(backend, descriptor, migrate));
  return RawListState(state);
}

Result<RawMapState> RawMapState::Declare(Backend& backend, StateDescriptor descriptor,
                                         const Migration& migrate) {
  descriptor.kind = StateKind::kMap;
  WEIR_ASSIGN_OR_RETURN(auto* state, DeclareKeyed<KeyedMap>(backend, descriptor, migrate));
  return RawMapState(state);
}

Result<TimerQueue> TimerQueue::Declare(Backend& backend, StateDescriptor descriptor,
                                       TimeDomain domain) {
  const StateDescriptor queue{.owner = std::move(descriptor.owner),
                              .name = std::move(descriptor.name),
                              .kind = domain == TimeDomain::kEventTime
                                          ? StateKind::kEventTimers
                                          : StateKind::kProcessingTimers,
                              .namespace_schema = std::move(descriptor.namespace_schema),
                              .host_data = std::move(descriptor.host_data)};
  WEIR_ASSIGN_OR_RETURN(auto* timers, DeclareKeyed<Timers>(backend, queue, {}));
  return TimerQueue(timers);
}

Result<OperatorListState> OperatorListState::Declare(Backend& backend, StateDescriptor descriptor,
                                                     Redistribution redistribution,
                                                     const Migration& migrate) {
  descriptor.kind =
      redistribution == Redistribution::kUnion ? StateKind::kUnionList : StateKind::kSplitList;
  WEIR_ASSIGN_OR_RETURN(auto* state, DeclareOperator(backend, descriptor, migrate));
  return OperatorListState(state);
}

Result<BroadcastState> BroadcastState::Declare(Backend& backend, StateDescriptor descriptor,
                                               const Migration& migrate) {
  descriptor.kind = StateKind::kBroadcastMap;
  WEIR_ASSIGN_OR_RETURN(auto* state, DeclareOperator(backend, descriptor, migrate));
  return BroadcastState(state);
}

Status detail::UndecodableValue(const Schema& schema) {
  return Error(StatusCode::kCorruption, "stored bytes are not a value of {}",
               DescribeSchema(schema));
}

}  // namespace weir
