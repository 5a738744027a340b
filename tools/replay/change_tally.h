#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tools/job/measurement.h"
#include "tools/replay/row_codec.h"

namespace weir::tool {

// Counts which columns made the content filter let rows pass. A row would have been skipped without
// some columns if it differs from the stored row in those alone. So the sets of columns that change
// together say what any choice of content would save, and nothing is kept for each key.
// Where a column holds JSON objects, the paths within them count as columns, as --ignore takes
// them.
class ChangeTally {
 public:
  // Moves on to the next row, and returns whether it is in the sample.
  bool NextRow() {
    constexpr std::uint64_t kExactRows = 10'000;
    constexpr std::uint64_t kRowsPerSample = 16;
    // Multiples of the golden ratio fall evenly, and in step with no period of the input.
    const bool is_sampled = ++rows_ * 0x9E3779B97F4A7C15 <= UINT64_MAX / kRowsPerSample;
    row_weight_ = rows_ <= kExactRows ? 1 : is_sampled ? kRowsPerSample : 0;
    return row_weight_ > 0;
  }

  // Counts that row if it is. REQUIRES: the content of the values differs.
  void Add(const RowCodec& codec, std::string_view stored, std::string_view incoming);

  void Merge(const ChangeTally& other);

  // The most changeable first, and up to the last one whose removal saves much.
  std::vector<VolatileColumn> VolatileColumns(const Measurement& run) const;

 private:
  using Place = std::pair<std::size_t, std::string>;  // A column, and its name or a path into it.
  using ColumnSet = std::u32string;                   // The numbers of places, sorted.

  char32_t NumberOf(const Place& place);
  void CountSet(const ColumnSet& columns, std::uint64_t weight);
  std::uint64_t WeightWithin(const ColumnSet& columns) const;

  std::uint64_t rows_ = 0;
  std::uint64_t row_weight_ = 0;  // How many rows the current one stands for.

  std::map<Place, char32_t> numbers_;
  std::size_t content_places_ = 0;  // The most that a row had, changed or not.

  // Sums of those weights.
  std::uint64_t changed_rows_ = 0;
  std::vector<std::uint64_t> of_column_;
  std::unordered_map<ColumnSet, std::uint64_t> of_set_;  // The rare ones are forgotten.
  ColumnSet changed_;
};

}  // namespace weir::tool
