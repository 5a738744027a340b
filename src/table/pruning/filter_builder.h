#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "table/pruning/field_filter.h"
#include "table/pruning/pattern_set.h"

namespace weir::pruning {

// Makes the filter of one field of one file. Memory is a fixed multiple of the byte budget,
// whatever the number and length of the values.
class FieldFilterBuilder {
 public:
  explicit FieldFilterBuilder(FilterBudget budget = {});

  // Values may come in any order. A repeat costs one look-up in a hash table.
  void Add(std::string_view value) {
    if (!patterns_.Add(value)) ExtendBounds(value);
  }

  FieldFilter Finish() const;

 private:
  void ExtendBounds(std::string_view value);
  void ExtendNumbers(std::string_view value);

  FilterBudget budget_;
  PatternSet patterns_;
  bool has_values_ = false;
  // The extremes, cut to one byte more than a bound may have, which shows that they were cut.
  std::string lowest_;
  std::string highest_;
  // Their first bytes as numbers, which settle most comparisons.
  std::uint64_t lowest_start_ = UINT64_MAX;
  std::uint64_t highest_start_ = 0;
  std::optional<NumberBounds> numbers_;
};

}  // namespace weir::pruning
