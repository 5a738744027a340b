#include "tools/inspect/query/scan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "tools/inspect/flink/lookup.h"
#include "tools/inspect/query/json_form.h"
#include "tools/inspect/query/kafka_scan.h"
#include "tools/inspect/query/keyed_scan.h"
#include "tools/inspect/query/savepoint_scan.h"

namespace weir::query {
namespace {

std::vector<const StateDescriptor*> StatesOf(const Part& part) {
  std::vector<const StateDescriptor*> states;
  states.reserve(part.states.size() + part.operator_states.size());
  for (const auto& state : part.states) states.push_back(&state.descriptor);
  for (const auto& state : part.operator_states) states.push_back(&state.descriptor);
  return states;
}

bool IsAskedFor(const Query& query, const StateDescriptor& state) {
  return !query.state || IsNamed(state, *query.state);
}

bool IsAskedFor(const Query& query, const OperatorParts& parts) {
  return !query.operator_name || parts.front().operator_id == *query.operator_name;
}

// Fails unless the query, and each of its operands, applies to some state, so that a typing error
// is not an empty answer.
Status CheckApplies(const Source& source, Inquiry& inquiry) {
  const Query& query = inquiry.query();
  if (!query.state && !query.key && !query.key_prefix && query.conditions.empty()) return {};
  std::set<std::string> names;
  // By rank: a text that does not fit a field says more than a state that lacks the field, and
  // timers and operator state are seldom what was meant.
  std::map<int, Status> failures;
  for (const OperatorParts& parts : source.operators()) {
    if (!IsAskedFor(query, parts)) continue;
    for (const Part& part : parts) {
      for (const StateDescriptor* state : StatesOf(part)) {
        names.insert(Quote(FullName(*state)));
        if (!IsAskedFor(query, *state)) continue;
        const Result<Selector> selector = Selector::Bind(inquiry, part, *state);
        Status status = selector.ok() ? selector->CheckOperands() : selector.status();
        if (status.ok()) return {};
        const bool holds_values = !IsTimerKind(state->kind) && !IsOperatorKind(state->kind);
        const int rank = (status.code() == StatusCode::kNotFound ? 2 : 0) + (holds_values ? 0 : 1);
        failures.emplace(rank, std::move(status));
      }
    }
  }
  if (!failures.empty()) return failures.begin()->second;
  const std::string owner =
      query.operator_name ? "operator " + Quote(*query.operator_name) : "the snapshot";
  if (names.empty()) return Error(StatusCode::kNotFound, "{} has no states", owner);
  return Error(StatusCode::kNotFound, "{} has no state {}; it has {}", owner,
               Quote(query.state.value_or("")), fmt::join(names, ", "));
}

// Keys of a known type that cannot hold the query's key are no hits. Plain bytes might mean any.
void DoubtOpaqueKeys(Inquiry& inquiry, const Part& part) {
  const Query& query = inquiry.query();
  const std::optional<std::string>& key = query.key ? query.key : query.key_prefix;
  const Result<Type> type = ParseType(part.key_schema.type);
  if (!key || (type.ok() && type->kind != TypeKind::kBytes)) return;
  if (JsonForm(part.key_schema).EncodeText(*key).ok()) return;
  inquiry.MarkIncomplete([&] {
    return Error(StatusCode::kIncompatible,
                 "the keys of operator {} are {}, so {} cannot be compared with them; give the key "
                 "in hex, or choose another state with --state",
                 Quote(part.operator_id), DescribeSchema(part.key_schema), Quote(*key));
  });
}

std::optional<Selector> Select(Inquiry& inquiry, const Part& part, const StateDescriptor& state) {
  if (!IsAskedFor(inquiry.query(), state)) return std::nullopt;
  Result<Selector> selector = Selector::Bind(inquiry, part, state);
  if (selector.ok()) return *std::move(selector);
  if (!IsOperatorKind(state.kind)) DoubtOpaqueKeys(inquiry, part);
  return std::nullopt;
}

Status ScanOperatorState(Source& source, const Part& part, Inquiry& inquiry, EntrySink& sink) {
  std::map<StateId, std::uint64_t> positions;  // A list may be stored in pieces.
  for (const StoredOperatorState& stored : part.operator_states) {
    const StateDescriptor& state = stored.descriptor;
    DumpEntry entry{part.operator_id, part.instance, FullName(state), EntryKindOf(state.kind)};
    entry.index = positions[StateIdOf(state)];
    positions[StateIdOf(state)] += stored.entries;

    const std::optional<Selector> selector = Select(inquiry, part, state);
    if (!selector && inquiry.query().prune) continue;
    WEIR_ASSIGN_OR_RETURN(const OperatorEntries entries, source.Read(stored));
    const StateForms forms(part, state);
    const auto offer = [&](std::string_view map_key, std::string_view value) {
      if (!selector) return Status();
      const Match by_key = selector->MatchKey({.suffix = map_key});
      const Match match = std::min(by_key, selector->MatchValue(value));
      if (match == Match::kUndecodable) selector->ReportUndecodable();
      if (match != Match::kYes) return Status();
      entry.value.clear();
      forms.value.Append(value, entry.value);
      return sink.Add(entry);
    };
    for (const std::string& value : entries.list) {
      WEIR_RETURN_IF_ERROR(offer({}, value));
      ++entry.index;
    }
    for (const auto& [key, value] : entries.map) {
      entry.user_key.clear();
      forms.map_key.Append(key, entry.user_key);
      WEIR_RETURN_IF_ERROR(offer(key, value));
    }
  }
  return {};
}

Status ScanPart(Source& source, const Part& part, Inquiry& inquiry, EntrySink& sink) {
  std::vector<WantedState> wanted;
  for (const StoredState& state : part.states) {
    if (std::optional<Selector> selector = Select(inquiry, part, state.descriptor)) {
      wanted.push_back({*std::move(selector), state.groups, state.has_filter_times});
    }
  }
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, source.TablesOf(part));
  WEIR_RETURN_IF_ERROR(
      ScanKeyedState(part, *tables, std::move(wanted), inquiry.query().prune, sink));
  return ScanOperatorState(source, part, inquiry, sink);
}

Status ScanParts(Source& source, Inquiry& inquiry, EntrySink& sink) {
  if (source.is_kafka_store()) return ScanKafkaStore(source, inquiry, sink);
  WEIR_RETURN_IF_ERROR(CheckApplies(source, inquiry));
  for (const OperatorParts& parts : source.operators()) {
    if (!IsAskedFor(inquiry.query(), parts)) continue;
    for (const Part& part : parts) WEIR_RETURN_IF_ERROR(ScanPart(source, part, inquiry, sink));
  }
  return {};
}

// Ends the scan with a failure once the limit is reached.
class LimitedSink final : public EntrySink {
 public:
  LimitedSink(EntrySink& sink, std::uint64_t limit) : sink_(sink), left_(limit) {}

  Status Begin(const DumpEntry& entry) override { return sink_.Begin(entry); }
  Status Continue(std::string_view more) override { return sink_.Continue(more); }
  Status End() override {
    WEIR_RETURN_IF_ERROR(sink_.End());
    return --left_ > 0 ? Status() : Status(StatusCode::kCancelled, "the limit is reached");
  }
  void Remark(const std::string& text) override { sink_.Remark(text); }

  bool is_full() const { return left_ == 0; }

 private:
  EntrySink& sink_;
  std::uint64_t left_;
};

}  // namespace

Result<std::string> ResolveOperator(const Source& source, const std::string& wanted) {
  if (const flink::Savepoint* savepoint = source.savepoint()) {
    WEIR_ASSIGN_OR_RETURN(const auto* op, flink::FindOperator(savepoint->metadata(), wanted));
    return op->name();
  }
  std::vector<std::string> names;
  for (const OperatorParts& parts : source.operators()) {
    if (parts.front().operator_id == wanted) return wanted;
    names.push_back(Quote(parts.front().operator_id));
  }
  return Error(StatusCode::kNotFound, "the snapshot has no operator {}; it has {}", Quote(wanted),
               fmt::join(names, ", "));
}

Status Scan(Source& source, const Query& query, EntrySink& sink) {
  Query resolved = query;
  if (query.operator_name) {
    WEIR_ASSIGN_OR_RETURN(resolved.operator_name, ResolveOperator(source, *query.operator_name));
  }
  Inquiry inquiry(resolved);
  LimitedSink limited(sink, query.limit.value_or(UINT64_MAX));
  const flink::Savepoint* savepoint = source.savepoint();
  Status status = savepoint != nullptr ? ScanSavepoint(*savepoint, inquiry, limited)
                                       : ScanParts(source, inquiry, limited);
  if (limited.is_full()) {
    inquiry.MarkComplete();
  } else if (!status.ok()) {
    return status;
  }
  return inquiry.Conclude([&](const std::string& text) { sink.Remark(text); });
}

}  // namespace weir::query
