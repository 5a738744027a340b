#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/query/filter_probe.h"
#include "weir/status.h"

namespace weir::query {

using pruning::Comparison;

// Whether a comparison holds, given `value <=> operand`. REQUIRES: it is not kStartsWith.
bool Holds(Comparison comparison, std::partial_ordering order);

struct Operand {
  std::string text;
  bool quoted = false;  // Beside text it is then text too, even if it looks like a number.
};

// It holds if the field compares this way with any of the operands.
struct Condition {
  // From "FIELD=V[,V...]" and the same with != and ^=, or "FIELD<V" and the same with <=, >, >=.
  static Result<Condition> Parse(std::string_view text);

  std::string field;
  Comparison comparison = Comparison::kEqual;
  std::vector<Operand> operands;  // A comparison by order takes only one.
  bool negated = false;           // Of equality: it holds if the field equals none of them.
};

// Which entries are wanted: those that pass all of it. A list passes if one element does.
struct Query {
  std::optional<std::string> operator_name;  // Under Flink, also its id or title.
  std::optional<std::string> state;          // "owner/name", or the name alone.
  // JSON as in a dump, or else text, with the fields of a tuple between commas.
  std::optional<std::string> key;
  std::optional<std::string> key_prefix;  // See KeyPrefix.
  std::vector<Condition> conditions;
  std::optional<std::uint64_t> limit;  // Nothing is read after this many hits. At least 1.
  bool prune = true;                   // If not, every file is read. The answer is the same.
};

// The values between commas, with nothing trimmed. One that holds a comma goes in double quotes, in
// which a double quote is written twice.
Result<std::vector<std::string>> SplitValues(std::string_view text);

}  // namespace weir::query
