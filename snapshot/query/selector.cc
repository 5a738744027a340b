#include "snapshot/query/selector.h"

#include <algorithm>

#include "base/error.h"
#include "snapshot/query/json_form.h"

namespace weir::query {

bool IsNamed(const StateDescriptor& state, std::string_view name) {
  return state.name == name || FullName(state) == name;
}

Result<Selector> Selector::Bind(const Query& query, const Part& part,
                                const StateDescriptor& state) {
  Selector selector(part, state);
  if (query.key) {
    if (IsOperatorKind(state.kind)) {
      return Error(StatusCode::kNotFound, "state {} is a {}, and has no keys",
                   Quote(FullName(state)), DescribeKind(state.kind));
    }
    Result<std::string> key = JsonForm(part.key_schema).EncodeText(*query.key);
    if (!key.ok()) return key.status().WithContext("key " + Quote(*query.key));
    selector.key_ = *std::move(key);
  }
  for (const Condition& condition : query.conditions) {
    WEIR_ASSIGN_OR_RETURN(Field field, FieldNames(part, state).Resolve(condition.field));
    Test test{std::move(field.place), condition.comparison};
    for (const std::string& text : condition.operands) {
      WEIR_ASSIGN_OR_RETURN(test.operands.emplace_back(), test.field.reader.Parse(text));
    }
    std::ranges::sort(test.operands);
    selector.tests_.push_back(std::move(test));
  }
  return selector;
}

bool Selector::tests_values() const {
  return std::ranges::any_of(tests_, [](const Test& test) { return !test.field.in_key; });
}

bool Selector::AcceptsKey(std::string_view key) const {
  return (!key_ || *key_ == key) && Passes(/*in_key=*/true, key);
}

bool Selector::Passes(bool in_key, std::string_view encoded) const {
  return std::ranges::all_of(tests_, [&](const Test& test) {
    if (test.field.in_key != in_key) return true;
    const auto value = test.field.reader.Extract(encoded, scratch_);
    if (!value.ok() || !value->has_value()) return false;
    const std::string_view field = **value;
    if (test.comparison == Comparison::kEqual) {
      return std::binary_search(test.operands.begin(), test.operands.end(), field, std::less<>());
    }
    return std::ranges::any_of(test.operands, [&](const std::string& operand) {
      return Holds(test.comparison, field.compare(operand));
    });
  });
}

bool Selector::FiltersAdmit(const TableInfo& file) {
  const StateId id = StateIdOf(*state_);
  for (const FieldSummary& summary : file.fields) {
    if (summary.state != id) continue;
    const std::vector<Test>& tests = TestsOf(summary.field);
    if (tests.empty()) continue;
    Result<pruning::FieldFilter> filter = pruning::FieldFilter::Decode(summary.filter);
    if (!filter.ok()) continue;  // Of a later format, it only means that the file is read.
    pruning::FilterProbe probe(*std::move(filter));
    for (const Test& test : tests) {
      const auto admits = [&](const std::string& operand) {
        return probe.MayMatch(test.comparison, operand);
      };
      if (std::ranges::none_of(test.operands, admits)) return false;
    }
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
      tests.push_back({*field, Comparison::kEqual, {std::string(**value)}});
    }
  }
  return tests;
}

}  // namespace weir::query
