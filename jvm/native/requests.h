#pragma once

// What Java asks of states, on the record path.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binding/session.h"
#include "wire.h"

namespace weir::jni {

// Verb.java has the same order, and says what each does to each kind of state.
enum class Verb { kGet, kPut, kAdd, kRemove, kClear, kMerge, kScan, kPop, kBatch };

struct Request {
  Verb verb = Verb::kGet;
  KeyGroup group = 0;
  std::string_view key;
  std::string_view name_space;
  std::string_view map_key;
  std::string_view payload;
  std::int64_t number = 0;  // A timer's time, or the most entries to scan.
};

// Applies requests to the states of a session, which Java knows by number. All of it is for the
// body of one of the session's calls.
class Dispatcher {
 public:
  explicit Dispatcher(binding::Session& session) : session_(session), backend_(session.backend()) {}

  // Returns the state's number. Declaring it again amends it. Under a TTL, each value holds the
  // time from which that counts, `timestamp_offset` bytes from its start.
  Result<int> Declare(StateDescriptor descriptor, std::size_t timestamp_offset);

  // False if there is no value or timer to reply with.
  Result<bool> Execute(int state, const Request& request, Reply& reply) {
    return request.verb == Verb::kBatch ? ExecuteBatch(request.payload, reply)
                                        : ExecuteOne(state, request, reply);
  }

  // Lists have no write filter, so these are not in the backend's metrics.
  std::uint64_t unchanged_lists() const { return unchanged_lists_; }

 private:
  struct State {
    const binding::DeclaredState* declared;
    std::optional<std::size_t> timestamp_offset;
  };

  Result<bool> ExecuteOne(int state, const Request& request, Reply& reply);
  Result<bool> ExecuteBatch(std::string_view bytes, Reply& reply);

  Status Enter(const Request& request);
  void TakeTimestamp(std::string_view value);
  Status ReplaceList(const RawListState& list, std::string_view elements);
  Status AppendAll(const RawListState& list, std::string_view elements);

  Result<bool> Apply(const RawValueState& value, const Request& request, Reply& reply);
  Result<bool> Apply(const RawListState& list, const Request& request, Reply& reply);
  Result<bool> Apply(const RawMapState& map, const Request& request, Reply& reply);
  Result<bool> Apply(const TimerQueue& timers, const Request& request, Reply& reply);
  template <typename OperatorState>
  Result<bool> Apply(const OperatorState&, const Request&, Reply&);

  binding::Session& session_;
  Backend& backend_;
  std::vector<State> states_;
  const RawWriteFilter skip_unchanged_ = {.skip_equal_bytes = true, .only_in_memory = true};
  std::optional<KeyGroup> group_;  // Of the backend's current key, if it has one.
  const State* target_ = nullptr;  // Of the request that is running.
  std::uint64_t unchanged_lists_ = 0;
};

}  // namespace weir::jni
