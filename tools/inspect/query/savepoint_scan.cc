#include "tools/inspect/query/savepoint_scan.h"

#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "tools/inspect/query/flink_matcher.h"

namespace weir::query {
namespace {

Status CheckStateExists(const flink::Savepoint& savepoint, const Query& query) {
  WEIR_ASSIGN_OR_RETURN(const auto operators, savepoint.Describe(flink::Detail::kHeaders));
  std::set<std::string> names;
  for (const flink::OperatorSummary& op : operators) {
    if (query.operator_name && op.metadata->name() != *query.operator_name) continue;
    for (const flink::StateSummary& state : op.states) {
      if (state.name == query.state) return {};
      names.insert(Quote(state.name));
    }
  }
  return Error(StatusCode::kNotFound, "{} has no state {}; it has {}",
               query.operator_name ? "operator " + Quote(*query.operator_name) : "the savepoint",
               Quote(query.state.value_or("")),
               names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

Result<bool> CoversTimers(const flink::Savepoint& savepoint, const Query& query) {
  WEIR_ASSIGN_OR_RETURN(const auto operators, savepoint.Describe(flink::Detail::kHeaders));
  for (const flink::OperatorSummary& op : operators) {
    if (query.operator_name && op.metadata->name() != *query.operator_name) continue;
    for (const flink::StateSummary& state : op.states) {
      if (state.kind == EntryKind::kTimer && query.state.value_or(state.name) == state.name) {
        return true;
      }
    }
  }
  return false;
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
