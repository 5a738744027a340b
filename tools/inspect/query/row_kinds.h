#pragma once

// The kind of change of a Flink row, as conditions, diffs and columns have it.

#include <string_view>

namespace weir::query {

// The last step of its path.
inline constexpr std::string_view kRowKindStep = "row_kind";

// Flink's long name for a kind such as "-D", or empty for other text.
std::string_view LongNameOfRowKind(std::string_view kind);

// A dump shows a row as {"kind":"-D","fields":...}, or if it is an insert, maybe as its fields.
struct RowParts {
  static RowParts Split(std::string_view json);

  // All three are JSON.
  std::string_view kind;
  std::string_view long_kind;
  std::string_view fields;
};

}  // namespace weir::query
