#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::tool {

// Text in aligned columns. Cells may hold any bytes: they are made safe for a terminal.
class TextTable {
 public:
  // One letter for each column: 'l' aligns it to the left and 'r' to the right.
  explicit TextTable(std::string_view alignment) : alignment_(alignment) {}

  // A row may be short. One of a single cell is a heading, which widens no column.
  void Add(std::vector<std::string> cells);

  std::string ToString(std::string_view indent = "") const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace weir::tool
