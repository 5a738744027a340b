#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "weir/status.h"

namespace weir::pruning {

struct FilterBudget {
  std::size_t states = 512;  // Of the trimmed automaton.
  std::size_t bytes = 4096;  // Of its expression.
};

inline constexpr std::size_t kMaxBoundBytes = 64;

// Of the values that are numbers written as text. The default rules out nothing.
struct NumberBounds {
  double min = -HUGE_VAL;
  double max = HUGE_VAL;
  bool plain = false;  // Each is spelled as its Decimal::PlainText(), or is padded.

  friend bool operator==(const NumberBounds&, const NumberBounds&) = default;
};

// What a manifest records of the values that one field takes in one file. It may admit values that
// are absent, but never rules out one that is present. Values are ordered as unsigned bytes.
struct FieldFilter {
  // False if the file holds no value at all, and then the other members are empty.
  bool has_values = false;

  // Inclusive bounds of at most kMaxBoundBytes. There is no `max` if nothing that short is high
  // enough.
  std::string min;
  std::optional<std::string> max;

  // Printable ASCII, to be matched in full against bytes. Absent if it would accept everything.
  std::optional<std::string> expression;

  std::optional<NumberBounds> numbers;  // Absent if no value is a number.

  std::string Encode() const;

  // Fails with kIncompatible for a later format, and with kCorruption for damaged bytes.
  static Result<FieldFilter> Decode(std::string_view bytes);

  friend bool operator==(const FieldFilter&, const FieldFilter&) = default;
};

}  // namespace weir::pruning
