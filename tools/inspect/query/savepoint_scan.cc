#include "tools/inspect/query/savepoint_scan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vector>

#include "base/error.h"
#include "tools/inspect/query/flink_matcher.h"

namespace weir::query {
namespace {

// Those of the query's operator, or of all. Empty ones are included.
Result<std::vector<flink::StateSummary>> DeclaredStates(const flink::Savepoint& savepoint,
                                                        const Query& query) {
  WEIR_ASSIGN_OR_RETURN(const auto operators, savepoint.Describe(flink::Detail::kHeaders));
  std::vector<flink::StateSummary> states;
  for (const flink::OperatorSummary& op : operators) {
    if (query.operator_name && op.metadata->name() != *query.operator_name) continue;
    states.insert(states.end(), op.states.begin(), op.states.end());
  }
  return states;
}

Status CheckStateExists(const flink::Savepoint& savepoint, const Query& query) {
  WEIR_ASSIGN_OR_RETURN(const auto states, DeclaredStates(savepoint, query));
  std::set<std::string> names;
  for (const flink::StateSummary& state : states) {
    if (state.name == query.state) return {};
    names.insert(Quote(state.name));
  }
  return Error(StatusCode::kNotFound, "{} has no state {}; it has {}",
               query.operator_name ? "operator " + Quote(*query.operator_name) : "the savepoint",
               Quote(query.state.value_or("")),
               names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

Result<bool> CoversTimers(const flink::Savepoint& savepoint, const Query& query) {
  WEIR_ASSIGN_OR_RETURN(const auto states, DeclaredStates(savepoint, query));
  return std::ranges::any_of(states, [&](const flink::StateSummary& state) {
    return state.kind == EntryKind::kTimer && (!query.state || state.name == *query.state);
  });
}

}  // namespace

Status ScanSavepoint(const flink::Savepoint& savepoint, Inquiry& inquiry, EntrySink& sink) {
  const Query& query = inquiry.query();
  FlinkMatcher matcher(inquiry);
  bool any_entry = false;
  DumpEntry line;
  const auto offer = [&](const flink::Entry& entry) -> Status {
    if (query.state && entry.state->name != *query.state) return {};
    any_entry = true;
    if (!matcher.Accepts(entry)) return {};
    if (line.operator_name != entry.operator_name) {
      line.operator_title = savepoint.TitleInPlaceOfUid(entry.operator_name);
    }
    flink::ToDumpEntry(entry, line);
    return sink.Add(line);
  };
  WEIR_RETURN_IF_ERROR(
      savepoint.Scan({query.operator_name, query.prune ? query.state : std::nullopt}, offer));
  if (query.state && !any_entry) return CheckStateExists(savepoint, query);
  if (matcher.MissesTimestamp()) {
    WEIR_ASSIGN_OR_RETURN(const bool covers_timers, CoversTimers(savepoint, query));
    if (covers_timers) matcher.NoteEmptyTimers();
  }
  matcher.Finish();
  return {};
}

}  // namespace weir::query
