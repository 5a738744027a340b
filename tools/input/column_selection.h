#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/input/columns.h"
#include "tools/input/parser_chain.h"

namespace weir::input {

// The columns that the options name, as indexes into InputRow::fields.
class ColumnSelection {
 public:
  // Both must outlive this.
  ColumnSelection(const Reading& reading, const Columns& columns)
      : reading_(reading), columns_(columns) {}

  // Fails unless all named columns are known by now.
  Status Select();

  // As Columns::Find. A field of Kafka's payload needs no "payload." before its name.
  Result<std::size_t> Find(std::string_view name) const;

  // Whether a change of the column, which may have come later, is a change of its row.
  bool IsContent(std::size_t column) const;

  // Whether it is about a message of Kafka, such as its offset, and no part of the payload.
  bool IsAboutMessage(std::size_t column) const;

  std::vector<std::size_t> key;  // In the order given.
  std::optional<std::size_t> time;

 private:
  // The name of a column, or of an opened object, which stands for all columns within it.
  Result<std::string> Resolve(const std::string& name) const;
  Result<std::vector<std::string>> ResolveAll(const std::vector<std::string>& names) const;
  bool IsWithin(std::size_t column, const std::vector<std::string>& objects) const;

  const Reading& reading_;
  const Columns& columns_;
  std::vector<std::string> content_;
  std::vector<std::string> ignored_;
};

}  // namespace weir::input
