#include "snapshot/query/scan.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "base/error.h"
#include "snapshot/query/json_form.h"
#include "snapshot/query/keyed_scan.h"
#include "snapshot/query/savepoint_scan.h"

namespace weir::query {
namespace {

std::vector<const StateDescriptor*> StatesOf(const Part& part) {
  std::vector<const StateDescriptor*> states;
  states.reserve(part.states.size() + part.operator_states.size());
  for (const auto& state : part.states) states.push_back(&state.descriptor);
  for (const auto& state : part.operator_states) states.push_back(&state.descriptor);
  return states;
}

// Fails unless the query applies to some state, so that a typing error is not an empty answer.
Status CheckApplies(const Source& source, const Query& query) {
  if (!query.state && !query.key && query.conditions.empty()) return {};
  std::set<std::string> names;
  // By rank: a text that does not fit a field says more than a state that lacks the field, and
  // timers and operator state are seldom what was meant.
  std::map<int, Status> failures;
  for (const OperatorParts& parts : source.operators()) {
    for (const Part& part : parts) {
      for (const StateDescriptor* state : StatesOf(part)) {
        names.insert(Quote(FullName(*state)));
        if (query.state && !IsNamed(*state, *query.state)) continue;
        Status status = Selector::Bind(query, part, *state).status();
        if (status.ok()) return {};
        const bool holds_values = !IsTimerKind(state->kind) && !IsOperatorKind(state->kind);
        const int rank = (status.code() == StatusCode::kNotFound ? 2 : 0) + (holds_values ? 0 : 1);
        failures.emplace(rank, std::move(status));
      }
    }
  }
  if (!failures.empty()) return failures.begin()->second;
  if (names.empty()) return {StatusCode::kNotFound, "the snapshot has no states"};
  return Error(StatusCode::kNotFound, "the snapshot has no state {}; it has {}",
               Quote(query.state.value_or("")), fmt::join(names, ", "));
}

std::optional<Selector> Select(const Query& query, const Part& part, const StateDescriptor& state) {
  if (query.state && !IsNamed(state, *query.state)) return std::nullopt;
  Result<Selector> selector = Selector::Bind(query, part, state);
  return selector.ok() ? std::optional(*std::move(selector)) : std::nullopt;
}

Status ScanOperatorState(Source& source, const Part& part, const Query& query, EntrySink& sink) {
  std::map<StateId, std::uint64_t> positions;  // A list may be stored in pieces.
  for (const StoredOperatorState& stored : part.operator_states) {
    const StateDescriptor& state = stored.descriptor;
    DumpEntry entry{part.operator_id, part.instance, FullName(state), EntryKindOf(state.kind)};
    entry.index = positions[StateIdOf(state)];
    positions[StateIdOf(state)] += stored.entries;

    const std::optional<Selector> selector = Select(query, part, state);
    if (!selector && query.prune) continue;
    WEIR_ASSIGN_OR_RETURN(const OperatorEntries entries, source.Read(stored));
    const StateForms forms(part, state);
    const auto offer = [&](std::string_view value) {
      if (!selector || !selector->AcceptsValue(value)) return Status();
      entry.value.clear();
      forms.value.Append(value, entry.value);
      return sink.Add(entry);
    };
    for (const std::string& value : entries.list) {
      WEIR_RETURN_IF_ERROR(offer(value));
      ++entry.index;
    }
    for (const auto& [key, value] : entries.map) {
      entry.user_key.clear();
      forms.map_key.Append(key, entry.user_key);
      WEIR_RETURN_IF_ERROR(offer(value));
    }
  }
  return {};
}

Status ScanPart(Source& source, const Part& part, const Query& query, EntrySink& sink) {
  std::vector<WantedState> wanted;
  for (const StoredState& state : part.states) {
    if (std::optional<Selector> selector = Select(query, part, state.descriptor)) {
      wanted.push_back({*std::move(selector), state.groups});
    }
  }
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, source.TablesOf(part));
  WEIR_RETURN_IF_ERROR(ScanKeyedState(part, *tables, std::move(wanted), query.prune, sink));
  return ScanOperatorState(source, part, query, sink);
}

}  // namespace

Status Scan(Source& source, const Query& query, EntrySink& sink) {
  if (source.savepoint() != nullptr) return ScanSavepoint(*source.savepoint(), query, sink);
  WEIR_RETURN_IF_ERROR(CheckApplies(source, query));
  for (const OperatorParts& parts : source.operators()) {
    for (const Part& part : parts) WEIR_RETURN_IF_ERROR(ScanPart(source, part, query, sink));
  }
  return {};
}

}  // namespace weir::query
