#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool {

// Text in aligned columns. Cells may hold any bytes: they are made safe for a terminal.
class TextTable {
 public:
  // One letter for each column: 'l' aligns it to the left and 'r' to the right.
  // A cell wider than `widest` pushes the rest of its own row aside.
  explicit TextTable(std::string_view alignment, std::size_t widest = SIZE_MAX)
      : alignment_(alignment), widest_(widest), widths_(alignment.size()) {}

  // A row may be short. One of a single cell is a heading, which widens no column.
  void Add(std::vector<std::string> cells);

  std::string ToString(std::string_view indent = "") const;

  // The same, and forgets the rows, but not how wide they were.
  std::string TakeRows();

 private:
  std::string alignment_;
  std::size_t widest_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace weir::tool
