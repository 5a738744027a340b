#pragma once

// What the opaque types of weir.h stand for, and the way into a call on a backend or a state.

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "binding/c/boundary.h"
#include "binding/c/descriptors.h"
#include "binding/session.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of weir.h.
struct weir_backend {
  std::unique_ptr<weir::binding::Session> session;
  bool host_names_groups = false;
  std::vector<char> replies;  // Of the last batch.
};
// NOLINTEND(readability-identifier-naming)

namespace weir::c_api {

using binding::DeclaredState;
using binding::Session;

// A weir_value*, a weir_list* and so on all point to this.
inline DeclaredState* StateOf(void* handle) { return static_cast<DeclaredState*>(handle); }

// Guard() for a call on a session.
weir_code Use(Session* session, Required arguments, const auto& body) noexcept {
  if (session == nullptr) return Report(WEIR_INVALID_ARGUMENT, "the handle is NULL");
  if (!arguments.present()) return ReportMissingArgument();
  return Report(session->Run(body));
}

// `body` takes the Backend.
weir_code Use(weir_backend* handle, Required arguments, const auto& body) noexcept {
  Session* session = handle != nullptr ? handle->session.get() : nullptr;
  return Use(session, arguments, [&] { return body(session->backend()); });
}

// `body` takes the state's Handle, such as a RawValueState.
template <typename Handle>
weir_code Use(void* handle, Required arguments, const auto& body) noexcept {
  const DeclaredState* state = StateOf(handle);
  return Use(state != nullptr ? &state->session : nullptr, arguments, [&]() -> Status {
    if (const auto* own = std::get_if<Handle>(&state->handle)) return body(*own);
    return {StatusCode::kInvalidArgument, "the handle is that of another kind of state"};
  });
}

// `source` yields what to restore, given the options, or nullopt to start empty.
Status StartBackend(
    const weir_backend_options* given, weir_backend** handle,
    FunctionRef<Result<std::optional<RestoreSource>>(const BackendOptions& options)> source);

weir_code DeclareState(weir_backend* backend, const weir_state_options* given, StateKind kind,
                       DeclaredState** state) noexcept;

template <typename Opaque>
weir_code Declare(weir_backend* backend, const weir_state_options* options, StateKind kind,
                  Opaque** handle) noexcept {
  if (handle == nullptr) return ReportMissingArgument();
  DeclaredState* state = nullptr;
  const weir_code code = DeclareState(backend, options, kind, &state);
  if (code == WEIR_OK) *handle = reinterpret_cast<Opaque*>(state);
  return code;
}

const PendingCut& PendingCutOf(const weir_cut& cut);

}  // namespace weir::c_api
