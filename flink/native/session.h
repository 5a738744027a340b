#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "weir/backend.h"
#include "weir/raw_state.h"
#include "weir/timers.h"
#include "wire.h"

namespace weir::jni {

// Verb.java has the same order, and says what each does to each kind of state.
enum class Verb { kGet, kPut, kAdd, kRemove, kClear, kMerge, kScan, kPop };

struct Request {
  Verb verb = Verb::kGet;
  KeyGroup group = 0;
  std::string_view key;
  std::string_view name_space;
  std::string_view map_key;
  std::string_view payload;
  std::int64_t number = 0;  // A timer's time, or the most entries to scan.
};

// A backend and its states, which Java knows by number. Values are stored as Flink's RocksDB
// backend encodes them: a map's start with a null flag, and then a TTL's with a timestamp.
class Session {
 public:
  explicit Session(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  Backend& backend() { return *backend_; }

  // Returns the state's number. Declaring it again amends it.
  Result<int> Declare(StateDescriptor descriptor);
  Status Describe(const std::string& name, std::string host_data);
  Status Drop(const std::string& name);

  // False if there is no value or timer to reply with.
  Result<bool> Execute(int state, const Request& request, Reply& reply);

  // Lists have no write filter, so these are not in the backend's metrics.
  std::uint64_t unchanged_lists() const { return unchanged_lists_; }

 private:
  using Handle = std::variant<RawValueState, RawListState, RawMapState, TimerQueue>;
  struct State {
    Handle handle;
    bool has_ttl = false;
  };

  std::optional<StateDescriptor> Stored(std::string_view name) const;
  Result<Handle> DeclareHandle(const StateDescriptor& descriptor);
  Status Enter(const Request& request);
  void TakeTimestamp(std::string_view value);
  Status ReplaceList(const RawListState& list, std::string_view elements);
  Status AppendAll(const RawListState& list, std::string_view elements);

  Result<bool> Apply(const RawValueState& value, const Request& request, Reply& reply);
  Result<bool> Apply(const RawListState& list, const Request& request, Reply& reply);
  Result<bool> Apply(const RawMapState& map, const Request& request, Reply& reply);
  Result<bool> Apply(const TimerQueue& timers, const Request& request, Reply& reply);

  std::unique_ptr<Backend> backend_;
  std::vector<State> states_;
  std::map<std::string, int> numbers_;  // Of the declared states, by name.
  const RawWriteFilter skip_unchanged_ = {.skip_equal_bytes = true};
  std::optional<KeyGroup> group_;  // Of the backend's current key, if it has one.
  bool has_ttl_ = false;           // Of the state that is being used.
  std::uint64_t unchanged_lists_ = 0;
};

}  // namespace weir::jni
