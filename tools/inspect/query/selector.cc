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
    if (field.place.reader.kind() == TypeKind::kString) {
      selector.tests_.push_back({field.place, &inquiry.OnText(i)});
      continue;
    }
    WEIR_ASSIGN_OR_RETURN(auto all, ByteCondition::For(condition, field.place.reader));
    inquiry.OnText(i).NoteTypedField();
    for (ByteCondition& one : all)
      selector.tests_.push_back({field.place, nullptr, std::move(one)});
  }
  return selector;
}

bool Selector::tests_values() const {
  return std::ranges::any_of(tests_, [](const Test& test) { return !test.field.in_key; });
}

Match Selector::MatchKey(std::string_view key) const {
  return key_ && *key_ != key ? Match::kNo : MatchFields(/*in_key=*/true, key);
}

Match Selector::MatchFields(bool in_key, std::string_view encoded) const {
  Match match = Match::kYes;
  for (const Test& test : tests_) {
    if (test.field.in_key != in_key) continue;
    const auto value = test.field.reader.Extract(encoded, scratch_);
    if (!value.ok()) {
      match = Match::kUndecodable;
    } else if (!*value || !(test.on_text != nullptr ? test.on_text->Passes(**value)
                                                    : test.on_bytes.Passes(**value))) {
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
    const std::vector<Test>& tests = TestsOf(summary.field);
    if (tests.empty()) continue;
    const Result<pruning::FieldFilter> filter = pruning::FieldFilter::Decode(summary.filter);
    if (!filter.ok()) continue;  // Of a later format, it only means that the file is read.
    const auto may_pass = [&](const Test& test) {
      return test.on_text != nullptr ? test.on_text->MayPass(*filter)
                                     : test.on_bytes.MayPass(*filter);
    };
    if (!std::ranges::all_of(tests, may_pass)) return false;
  }
  return true;
}

// What the query says about the field. A given key says what each of its fields must be.
const std::vector<Selector::Test>& Selector::TestsOf(const std::string& indexed_field) {
  const auto [known, is_new] = tests_by_filter_.try_emplace(indexed_field);
  std::vector<Test>& tests = known->second;
  if (!is_new) return tests;
  const auto field = IndexedField::Resolve(indexed_field, part_->key_schema, state_->value_schema);
  if (!field.ok()) return tests;
  for (const Test& test : tests_) {
    if (test.field.IsSameAs(*field)) tests.push_back(test);
  }
  if (key_ && field->in_key) {
    const auto value = field->reader.Extract(*key_, scratch_);
    if (value.ok() && value->has_value()) {
      tests.push_back({*field, nullptr, {Comparison::kEqual, {std::string(**value)}}});
    }
  }
  return tests;
}

}  // namespace weir::query
