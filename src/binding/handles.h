#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "binding/boundary.h"
#include "weir/backend.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/timers.h"

namespace weir::c_api {

template <typename State>
struct StateHandle {
  weir_backend* owner;
  State state;
};

// By owner and name, so that declaring a state again takes no more memory.
template <typename Handle>
using Handles = std::map<std::pair<std::string, std::string>, Handle>;

}  // namespace weir::c_api

// NOLINTBEGIN(readability-identifier-naming): the names are those of weir.h.
struct weir_value : weir::c_api::StateHandle<weir::RawValueState> {};
struct weir_list : weir::c_api::StateHandle<weir::RawListState> {};
struct weir_map : weir::c_api::StateHandle<weir::RawMapState> {};
struct weir_timers : weir::c_api::StateHandle<weir::TimerQueue> {};
struct weir_operator_list : weir::c_api::StateHandle<weir::OperatorListState> {};
struct weir_broadcast : weir::c_api::StateHandle<weir::BroadcastState> {};

struct weir_backend {
  template <typename... Handle>
  using HandlesOf = std::tuple<weir::c_api::Handles<Handle>...>;

  std::unique_ptr<weir::Backend> backend;
  HandlesOf<weir_value, weir_list, weir_map, weir_timers, weir_operator_list, weir_broadcast>
      states;

  // Not WEIR_OK once it is closed, or an exception may have left a change half made.
  weir_code refusal = WEIR_OK;
};
// NOLINTEND(readability-identifier-naming)

namespace weir::c_api {

weir_code ReportRefusal(weir_code refusal) noexcept;

// Guard() for a call on a backend.
weir_code Use(weir_backend* handle, Required arguments, const auto& body) noexcept {
  if (handle == nullptr) return Report(WEIR_INVALID_ARGUMENT, "the handle is NULL");
  if (handle->refusal != WEIR_OK) return ReportRefusal(handle->refusal);
  const weir_code code = Guard(arguments, [&] { return body(*handle->backend); });
  if (code == WEIR_OUT_OF_MEMORY || code == WEIR_INTERNAL) handle->refusal = code;
  return code;
}

// Guard() for a call on a state.
template <typename State>
weir_code Use(StateHandle<State>* handle, Required arguments, const auto& body) noexcept {
  return Use(handle != nullptr ? handle->owner : nullptr, arguments,
             [&](Backend&) { return body(handle->state); });
}

// `start` opens or restores the backend.
Status StartBackend(
    const weir_backend_options* given, weir_backend** handle,
    FunctionRef<Result<std::unique_ptr<Backend>>(const BackendOptions& options)> start);

Result<StateDescriptor> ReadDescriptor(const weir_state_options& options);
Migration ReadMigration(const weir_state_options& options, Callback& callback);

// `declare` takes the backend, a descriptor and a migration, and yields the state.
template <typename Handle>
weir_code Declare(weir_backend* owner, const weir_state_options* given, Handle** handle,
                  const auto& declare) noexcept {
  Callback callback;
  return callback.Prevail(Use(owner, {given, handle}, [&](Backend& backend) -> Status {
    WEIR_ASSIGN_OR_RETURN(const weir_state_options options, ReadOptions(given));
    WEIR_ASSIGN_OR_RETURN(const StateDescriptor descriptor, ReadDescriptor(options));
    WEIR_ASSIGN_OR_RETURN(const auto state,
                          declare(backend, descriptor, ReadMigration(options, callback)));
    *handle = &std::get<Handles<Handle>>(owner->states)
                   .insert_or_assign({descriptor.owner, descriptor.name}, Handle{{owner, state}})
                   .first->second;
    return {};
  }));
}

}  // namespace weir::c_api
