#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/status.h"

namespace weir::input {

// The distinct names of an input's columns. Columns are only ever added, so an index stays valid.
class Columns {
 public:
  // Trims the cells. An empty third cell becomes "column_3", and "a" twice becomes "a_1", "a_2".
  static Columns FromHeader(std::span<const std::string_view> cells);

  static std::string NameOfUnnamed(std::size_t field);

  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return names_.size(); }

  // The column with exactly this name, or else the only one that differs in case, spaces and
  // underscores.
  // A failure lists the columns that exist.
  Result<std::size_t> Find(std::string_view name) const;

  std::optional<std::size_t> FindExact(std::string_view name) const;

  // The column with exactly this name, which is added if it is new and within the limits.
  Result<std::size_t> FindOrAdd(std::string_view name);

  // Appends underscores to the name until it is distinct.
  void Add(std::string name);

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t, std::less<>> indexes_;
};

// The failure for an input with more than kMaxColumns.
Status TooManyColumns();

}  // namespace weir::input
