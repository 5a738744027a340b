#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/stored_key.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/inquiry.h"

namespace weir::query {

bool IsNamed(const StateDescriptor& state, std::string_view name);

// A query's key and conditions, in the encodings of one state. For one thread.
class Selector {
 public:
  // Fails if the state lacks one of the fields, or if the key or all operands of a condition do not
  // fit their type. All three must outlive the result.
  static Result<Selector> Bind(Inquiry& inquiry, const Part& part, const StateDescriptor& state);

  // Fails if an operand fits neither this state nor any other that the inquiry has met.
  Status CheckOperands() const;

  const StateDescriptor& state() const { return *state_; }
  const std::optional<std::string>& key() const { return key_; }
  bool tests_values() const;

  // A field that is null passes no condition.
  // The key of a broadcast map is the `suffix`, as that of a keyed one is.
  Match MatchKey(const KeyParts& key) const;
  Match MatchValue(std::string_view value) const;

  // For a live entry that is neither wanted nor unwanted for certain.
  void ReportUndecodable() const;

  // False if the file's filters prove that none of its rows is accepted.
  bool FiltersAdmit(const TableInfo& file);

 private:
  struct FieldTest {
    MemberField field;
    ScalarCondition* test;
  };

  // What the query says about one indexed field.
  struct Demands {
    std::vector<ScalarCondition*> tests;
    std::optional<std::string> in_given_key;
  };

  Selector(Inquiry& inquiry, const Part& part, const StateDescriptor& state)
      : inquiry_(&inquiry), part_(&part), state_(&state) {}
  Status BindPrefix(KeyPrefix& prefix);
  Match MatchField(const FieldTest& test, std::string_view encoded) const;
  const Demands& DemandsOn(const std::string& indexed_field);

  Inquiry* inquiry_;
  const Part* part_;
  const StateDescriptor* state_;
  std::optional<std::string> key_;
  std::vector<FieldTest> tests_;  // For each condition, and then for the key's prefix.
  std::map<std::string, Demands> demands_by_field_;
  mutable std::string scratch_;
  mutable Member undecodable_ = Member::kKey;  // The latest that was.
};

}  // namespace weir::query
