#include "tools/inspect/query/selector.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/coding.h"
#include "base/error.h"
#include "tools/inspect/query/json_form.h"

namespace weir::query {
namespace {

// Why the operand is none for the field.
Status Misfit(const Condition& condition, const FieldReader& field, const Operand& operand) {
  if (condition.comparison != Comparison::kStartsWith || HasPrefixes({field.kind()})) {
    return field.Parse(operand.text).status();
  }
  return Error(StatusCode::kInvalidArgument,
               "field {} is of type {}, and only text and bytes have prefixes",
               Quote(condition.field), NameOf(field.kind()));
}

}  // namespace

bool IsNamed(const StateDescriptor& state, std::string_view name) {
  return state.name == name || FullName(state) == name;
}

Result<Selector> Selector::Bind(Inquiry& inquiry, const Part& part, const StateDescriptor& state) {
  const Query& query = inquiry.query();
  Selector selector(inquiry, part, state);
  if ((query.key || query.key_prefix) && IsOperatorKind(state.kind)) {
    return Error(StatusCode::kNotFound, "state {} is a {}, and has no keys", Quote(FullName(state)),
                 DescribeKind(state.kind));
  }
  if (query.key) {
    Result<std::string> key = JsonForm(part.key_schema).EncodeText(*query.key);
    if (!key.ok()) return key.status().WithContext("key " + Quote(*query.key));
    selector.key_ = *std::move(key);
  }
  for (std::size_t i = 0; i < query.conditions.size(); ++i) {
    const Condition& condition = query.conditions[i];
    WEIR_ASSIGN_OR_RETURN(MemberField field,
                          FieldNames(part, state).ResolveInAnyMember(condition.field));
    ScalarCondition& test = inquiry.predicate(i).For({.type = {field.reader.kind()}});
    if (!test.TakesAnyOf(condition)) {
      return Misfit(condition, field.reader, condition.operands.front());
    }
    selector.tests_.push_back({std::move(field), &test});
  }
  if (KeyPrefix* prefix = inquiry.key_prefix()) WEIR_RETURN_IF_ERROR(selector.BindPrefix(*prefix));
  return selector;
}

Status Selector::BindPrefix(KeyPrefix& prefix) {
  const auto misfit = [&] {
    return Error(StatusCode::kInvalidArgument,
                 "{} is no prefix of a key of type {}; give the start of a text, or the first "
                 "fields between commas",
                 Quote(inquiry_->query().key_prefix.value_or("")),
                 DescribeSchema(part_->key_schema));
  };
  WEIR_ASSIGN_OR_RETURN(const Type type, ParseType(part_->key_schema.type));
  const bool has_fields = type.kind == TypeKind::kTuple || type.kind == TypeKind::kStruct;
  const KeyShape shape = {has_fields, has_fields ? type.children.size() : 1};
  const std::optional<std::size_t> given = prefix.FieldsAmong(shape);
  if (!given) return misfit();
  for (std::size_t i = 0; i < *given; ++i) {
    Result<FieldReader> reader = FieldReader::Resolve(type, has_fields ? type.FieldName(i) : "");
    ScalarCondition* test =
        reader.ok() ? prefix.TestFor(i, shape, {.type = {reader->kind()}}) : nullptr;
    if (test == nullptr) return misfit();
    tests_.push_back({{Member::kKey, *std::move(reader)}, test});
  }
  return {};
}

Status Selector::CheckOperands() const {
  const std::vector<Condition>& conditions = inquiry_->query().conditions;
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    const Operand* unfit = inquiry_->predicate(i).untaken_operand();
    if (unfit != nullptr) return Misfit(conditions[i], tests_[i].field.reader, *unfit);
  }
  return {};
}

bool Selector::tests_values() const {
  return std::ranges::any_of(
      tests_, [](const FieldTest& test) { return test.field.member == Member::kValue; });
}

Match Selector::MatchKey(const KeyParts& key) const {
  Match match = MatchIf(!key_ || *key_ == key.key);
  for (auto test = tests_.begin(); test != tests_.end() && match != Match::kNo; ++test) {
    switch (test->field.member) {
      case Member::kKey:
        match = std::min(match, MatchField(*test, key.key));
        break;
      case Member::kNamespace:  // The empty one is null.
        if (key.name_space.empty()) return Match::kNo;
        match = std::min(match, MatchField(*test, key.name_space));
        break;
      case Member::kUserKey:
        match = std::min(match, MatchField(*test, key.suffix));
        break;
      case Member::kTimestamp: {
        std::string time;
        AppendTime(key.time, time);
        match = std::min(match, MatchField(*test, time));
        break;
      }
      case Member::kValue:
        break;
    }
  }
  return match;
}

Match Selector::MatchValue(std::string_view value) const {
  Match match = Match::kYes;
  for (auto test = tests_.begin(); test != tests_.end() && match != Match::kNo; ++test) {
    if (test->field.member == Member::kValue) match = std::min(match, MatchField(*test, value));
  }
  return match;
}

Match Selector::MatchField(const FieldTest& test, std::string_view encoded) const {
  const auto value = test.field.reader.Extract(encoded, scratch_);
  if (value.ok()) return MatchIf(*value && test.test->Passes(**value));
  undecodable_ = test.field.member;
  return Match::kUndecodable;
}

void Selector::ReportUndecodable() const {
  inquiry_->MarkIncomplete([&] {
    const std::array<std::pair<std::string_view, const Schema*>, 4> members = {
        {{"key", &part_->key_schema},
         {"value", &state_->value_schema},
         {"namespace", &state_->namespace_schema},
         {"map key", &state_->map_key_schema}}};
    const auto& [name, schema] = members.at(static_cast<std::size_t>(undecodable_));
    return Error(StatusCode::kIncompatible,
                 "state {} has a {} that is not a valid {}, so the condition cannot be put to it; "
                 "a dump shows it as raw_hex",
                 Quote(FullName(*state_)), name, DescribeSchema(*schema));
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
  const Member member = field->in_key ? Member::kKey : Member::kValue;
  for (const auto& [tested, test] : tests_) {
    if (tested.member == member && tested.reader.IsSameAs(field->reader))
      demands.tests.push_back(test);
  }
  if (key_ && field->in_key) {
    const auto value = field->reader.Extract(*key_, scratch_);
    if (value.ok()) demands.in_given_key = *value;
  }
  return demands;
}

}  // namespace weir::query
