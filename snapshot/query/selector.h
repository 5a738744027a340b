#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/query/fields.h"
#include "snapshot/query/query.h"

namespace weir::query {

bool IsNamed(const StateDescriptor& state, std::string_view name);

// A query's key and conditions, in the encodings of one state. For one thread.
class Selector {
 public:
  // Fails if the state lacks one of the fields, or if a text does not fit its type. The part and
  // the state must outlive the result.
  static Result<Selector> Bind(const Query& query, const Part& part, const StateDescriptor& state);

  const StateDescriptor& state() const { return *state_; }
  const std::optional<std::string>& key() const { return key_; }
  bool tests_values() const;

  // A field that is null, or that the bytes do not hold, passes no condition.
  bool AcceptsKey(std::string_view key) const;
  bool AcceptsValue(std::string_view value) const { return Passes(/*in_key=*/false, value); }

  // False if the file's filters prove that none of its rows is accepted.
  bool FiltersAdmit(const TableInfo& file);

 private:
  struct Test {
    IndexedField field;
    Comparison comparison;
    std::vector<std::string> operands;  // Encoded and sorted.
  };

  Selector(const Part& part, const StateDescriptor& state) : part_(&part), state_(&state) {}
  bool Passes(bool in_key, std::string_view encoded) const;
  const std::vector<Test>& TestsOf(const std::string& indexed_field);

  const Part* part_;
  const StateDescriptor* state_;
  std::optional<std::string> key_;
  std::vector<Test> tests_;
  std::map<std::string, std::vector<Test>> tests_by_filter_;
  mutable std::string scratch_;
};

}  // namespace weir::query
