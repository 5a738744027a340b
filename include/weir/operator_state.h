#pragma once

// State that belongs to an instance and has no key, such as a position in the input. It is held in
// memory, outside the budget, so keep it small. Values are bytes: Encode() and Decode() make them
// from C++ types, and SchemaOf() gives the descriptor's schemas. raw_state.h has the rules for
// declaring, and for views.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/descriptor.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

class Backend;
class OperatorState;

// What a restore does with the lists of all instances, once it has joined them in instance order.
enum class Redistribution {
  kSplit,  // Each instance keeps its own. At a new parallelism, all are dealt round-robin.
  kUnion,  // Gives all entries to every instance. Clear the list before adding to it again.
};

class OperatorListState {
 public:
  static Result<OperatorListState> Declare(Backend& backend, StateDescriptor descriptor,
                                           Redistribution redistribution,
                                           const Migration& migrate = {});

  Result<std::vector<std::string>> Get() const;
  Status Append(std::string_view entry) const;
  Status Clear() const;

 private:
  explicit OperatorListState(OperatorState* state) : state_(state) {}
  OperatorState* state_;
};

// A map that the host keeps equal on all instances. A restore gives each instance one copy.
class BroadcastState {
 public:
  static Result<BroadcastState> Declare(Backend& backend, StateDescriptor descriptor,
                                        const Migration& migrate = {});

  Result<std::optional<std::string_view>> Get(std::string_view key) const;
  Status Put(std::string_view key, std::string_view value) const;
  Status Remove(std::string_view key) const;
  Status Clear() const;

  // In key order, until `visit` returns false. It sees the map as it was at the call.
  Status ForEach(FunctionRef<bool(std::string_view key, std::string_view value)> visit) const;

 private:
  explicit BroadcastState(OperatorState* state) : state_(state) {}
  OperatorState* state_;
};

}  // namespace weir
