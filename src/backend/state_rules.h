#pragma once

#include <functional>
#include <memory>
#include <span>

#include "state/clocks.h"
#include "state/descriptors.h"
#include "table/row_rules.h"

namespace weir {

// The rules for writing the rows of these states: what has expired, and which fields to summarise.
// A state whose groups have different descriptors gets neither.
class StateRules {
 public:
  StateRules(std::span<const StoredState> states, const Schema& key_schema);

  void NeverExpire(StateId state) { ttls_.erase(state); }

  std::shared_ptr<const RowRules> At(const ClockTimes& clocks) const;

 private:
  std::map<StateId, Ttl> ttls_;
  std::function<std::unique_ptr<TableIndexer>()> new_indexer_;
};

}  // namespace weir
