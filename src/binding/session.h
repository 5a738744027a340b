#pragma once

// A backend as a host in another language has it. The C API and JNI both stand on this.

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "binding/catch.h"
#include "weir/backend.h"
#include "weir/operator_state.h"
#include "weir/raw_state.h"
#include "weir/timers.h"

namespace weir::binding {

class Session;

using StateHandle = std::variant<RawValueState, RawListState, RawMapState, TimerQueue,
                                 OperatorListState, BroadcastState>;

// Its address and its number stay valid for as long as its session, even if it is dropped.
struct DeclaredState {
  Session& session;
  std::size_t number;  // Counts up from 0.
  StateHandle handle;
};

// For one thread at a time.
class Session {
 public:
  // Restores from `source` if there is one.
  static Result<std::unique_ptr<Session>> Open(const BackendOptions& options,
                                               const RestoreSource* source) noexcept;

  explicit Session(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Runs one call of the host, which returns a Status or a Result. An exception or a lack of memory
  // may leave a change half made, which no read or snapshot must see. So either fails the session.
  template <typename Body>
  auto Run(const Body& body) noexcept -> decltype(body()) {
    auto result = usable_ ? Catch(body) : decltype(body())(status());
    if (!result.ok()) [[unlikely]] {
      FailIfBrokenOff(StatusOf(result));
    }
    return result;
  }

  // After either, every call is refused, and those under way fail. REQUIRES: !cause.ok()
  void Fail(const Status& cause) noexcept;
  void Close() noexcept;

  // What calls are refused with, if they are.
  Status status() const noexcept;

  // The rest is for the body of a call.

  Backend& backend() const { return *backend_; }

  // Declares a state of the descriptor's kind. Doing so again yields the same object.
  Result<DeclaredState*> Declare(const StateDescriptor& descriptor, const Migration& migrate);
  Status Drop(const std::string& owner, const std::string& name);

  // Null unless the state is declared.
  DeclaredState* Find(const std::string& owner, const std::string& name) const;

  // Of a state that is declared or only restored.
  std::optional<StateDescriptor> Describe(std::string_view owner, std::string_view name) const;

 private:
  void FailIfBrokenOff(const Status& failure) noexcept;

  std::unique_ptr<Backend> backend_;
  bool usable_ = true;
  Status cause_;  // Of its failure, until it is closed.
  std::deque<DeclaredState> states_;
  std::map<std::pair<std::string, std::string>, DeclaredState*> by_name_;
};

// The counts of all states together.
StateMetrics SumOfStates(const Metrics& metrics);

}  // namespace weir::binding
