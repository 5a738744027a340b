#include "tools/inspect/rewrite/regroup.h"

#include <map>

#include "backend/settled_expiry.h"
#include "base/error.h"
#include "tools/inspect/rewrite/operator_writer.h"
#include "tools/inspect/rewrite/settled_rows.h"

namespace weir::rewrite {

Result<std::vector<StoredState>> UniformStates(const OperatorParts& parts) {
  std::map<StateId, StoredState> by_id;
  for (const Part& part : parts) {
    for (const StoredState& state : part.states) {
      StoredState& seen = by_id.emplace(StateIdOf(state.descriptor), state).first->second;
      seen.has_filter_times |= state.has_filter_times;
      if (seen.descriptor == state.descriptor) continue;
      return Error(StatusCode::kIncompatible,
                   "state {} is stored both as {} and as {}; restore the snapshot, declare the "
                   "state in every instance, and regroup the next one",
                   Quote(FullName(state.descriptor)), DescribeState(seen.descriptor),
                   DescribeState(state.descriptor));
    }
  }
  std::vector<StoredState> states;
  states.reserve(by_id.size());
  for (auto& [id, state] : by_id) states.push_back(std::move(state));
  return states;
}

Status Regrouper::Add(Part part, Opener open, Grouping new_group) {
  part.tables = TablesWithSettledExpiry(part);
  part.clocks = {};
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, open(part));
  std::string key;
  return ForEachSettledRow(*tables, part, [&](const SettledRow& row) -> Status {
    WEIR_ASSIGN_OR_RETURN(const KeyGroup group, new_group(row.key));
    key.assign(1, static_cast<char>(FamilyOf(row.state.kind)));
    AppendBigEndian(static_cast<std::uint16_t>(group), key);
    return sorter_.Add(key += row.stored_key.substr(kGroupBytes), row.bytes);
  });
}

Status Regrouper::Finish(const OperatorParts& parts) {
  OperatorWriter writer(draft_, parts);
  query::Counter counter(draft_.progress(), "writing", sorter_.size());
  std::string previous;
  WEIR_RETURN_IF_ERROR(sorter_.Drain([&](std::string_view key, std::string_view row) -> Status {
    counter.Tick();
    if (key == previous) return {StatusCode::kCorruption, "a key is stored in two key groups"};
    previous = key;
    return writer.Add(static_cast<Family>(key.front()), key.substr(1), row);
  }));
  return writer.Finish();
}

}  // namespace weir::rewrite
