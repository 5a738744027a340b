#pragma once

#include <bitset>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/input/columns.h"
#include "tools/input/csv_scanner.h"
#include "tools/input/layout.h"

namespace weir::input {

// The header that the rows stand under, and so the column of each of their fields. Joined files
// bring further headers, whose columns are matched with the earlier ones by name.
class CsvHeader {
 public:
  enum class Verdict {
    kRow,
    kHeader,
    kAmbiguous,  // It has most of the names but not all, and would also pass as a row.
  };

  // Adds to `columns`, which must be empty or start with those of the layout, and outlive this.
  CsvHeader(const Layout& layout, Columns& columns);

  Verdict Judge(const CsvScanner& record) const;

  // Both put another header in the place of the current one.
  Status Adopt(const CsvScanner& record);
  Status Adopt(const Columns& names, std::size_t fields);

  // The record's fields in the order of the columns, valid until the next call or scan. A column
  // that only an earlier header had is missing.
  Result<std::span<const std::string_view>> Arrange(const CsvScanner& record);

 private:
  bool Fits(const CsvScanner& record) const;
  bool AreMost(std::size_t names, const CsvScanner& record) const;
  bool MayBeHeader(const CsvScanner& record) const;
  std::vector<std::optional<std::size_t>> Match(const Columns& names) const;
  void Learn(std::size_t column);
  Result<std::size_t> FindOrAdd(std::string name, std::span<const std::size_t> taken);

  Columns& columns_;

  // Of the current header. Separators at its end mean nothing until a value stands there.
  std::vector<std::size_t> places_;  // The column of each field.
  std::size_t named_fields_;
  std::size_t all_fields_;
  bool is_in_order_ = true;  // Whether places_ rises.
  std::vector<std::size_t> absent_;

  // Of all headers so far. A look ahead may have found more columns, which must not sway a verdict.
  std::multimap<std::string, std::size_t> by_folded_name_;
  std::bitset<256> initials_;  // Rules out most fields without folding them.
  bool has_numeric_name_ = false;

  std::vector<std::string_view> arranged_;
};

}  // namespace weir::input
