#include "tools/inspect/query/selector.h"

#include <algorithm>

#include "base/error.h"
#include "tools/inspect/query/json_form.h"

namespace weir::query {

bool IsNamed(const StateDescriptor& state, std::string_view name) {
  return state.name == name || FullName(state) == name;
}

Result<Selector> Selector::Bind(Inquiry& inquiry, const Part& part, const StateDescriptor& state) {
  const Query& query = inquiry.query();
  Selector selector(inquiry, part, state);
  if (query.key) {
    if (IsOperatorKind(state.kind)) {
      return Error(StatusCode::kNotFound, "state {} is a {}, and has no keys",
                   Quote(FullName(state)), DescribeKind(state.kind));
    }
    Result<std::string> key = JsonForm(part.key_schema).EncodeText(*query.key);
    if (!key.ok()) return key.status().WithContext("key " + Quote(*query.key));
    selector.key_ = *std::move(key);
  }
  for (std::size_t i = 0; i < query.conditions.size(); ++i) {
    const Condition& condition = query.conditions[i];
    WEIR_ASSIGN_OR_RETURN(const Field field, FieldNames(part, state).Resolve(condition.field));
    const FieldReader& reader = field.place.reader;
    ScalarCondition& test = inquiry.predicate(i).For({reader.kind()});
    if (!test.TakesAnyOf(condition)) return reader.Parse(condition.operands.front().text).status();
    selector.tests_.push_back({field.place, &test});
  }
  return selector;
}

Status Selector::CheckOperands() const {
  for (std::size_t i = 0; i < tests_.size(); ++i) {
    const Operand* unfit = inquiry_->predicate(i).untaken_operand();
    if (unfit != nullptr) return tests_[i].field.reader.Parse(unfit->text).status();
  }
  return {};
}

bool Selector::tests_values() const {
  return std::ranges::any_of(tests_, [](const FieldTest& test) { return !test.field.in_key; });
}

Match Selector::MatchKey(std::string_view key) const {
  return key_ && *key_ != key ? Match::kNo : MatchFields(/*in_key=*/true, key);
}

Match Selector::MatchFields(bool in_key, std::string_view encoded) const {
  Match match = Match::kYes;
  for (const auto& [field, test] : tests_) {
    if (field.in_key != in_key) continue;
    const auto value = field.reader.Extract(encoded, scratch_);
    if (!value.ok()) {
      match = Match::kUndecodable;
    } else if (!*value || !test->Passes(**value)) {
      return Match::kNo;
    }
  }
  return match;
}

void Selector::ReportUndecodable(bool in_key) const {
  inquiry_->MarkIncomplete([&] {
    return Error(StatusCode::kIncompatible,
                 "state {} has a {} that is not a valid {}, so the condition cannot be put to it; "
                 "a dump shows it as raw_hex",
                 Quote(FullName(*state_)), in_key ? "key" : "value",
                 DescribeSchema(in_key ? part_->key_schema : state_->value_schema));
  });
}

bool Selector::FiltersAdmit(const TableInfo& file) {
  const StateId id = StateIdOf(*state_);
  for (const FieldSummary& summary : file.fields) {
    if (summary.state != id) continue;
    const auto& [tests, in_given_key] = DemandsOn(summary.field);
    if (tests.empty() && !in_given_key) continue;
    const Result<pruning::FieldFilter> filter = pruning::FieldFilter::Decode(summary.filter);
    if (!filter.ok()) continue;  // Of a later format, it only means that the file is read.
    const auto may_pass = [&](ScalarCondition* test) { return test->MayPass(*filter); };
    if (!std::ranges::all_of(tests, may_pass)) return false;
    if (in_given_key &&
        !pruning::FilterProbe(*filter).MayMatch(Comparison::kEqual, *in_given_key)) {
      return false;
    }
  }
  return true;
}

const Selector::Demands& Selector::DemandsOn(const std::string& indexed_field) {
  const auto [known, is_new] = demands_by_field_.try_emplace(indexed_field);
  Demands& demands = known->second;
  if (!is_new) return demands;
  const auto field = IndexedField::Resolve(indexed_field, part_->key_schema, state_->value_schema);
  if (!field.ok()) return demands;
  for (const auto& [tested, test] : tests_) {
    if (tested.IsSameAs(*field)) demands.tests.push_back(test);
  }
  if (key_ && field->in_key) {
    const auto value = field->reader.Extract(*key_, scratch_);
    if (value.ok()) demands.in_given_key = *value;
  }
  return demands;
}

}  // namespace weir::query
