#include "tools/common/text_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/check.h"
#include "base/error.h"

namespace weir::tool {
namespace {

// The columns that a text takes on a terminal, from how much fmt pads it.
std::size_t DisplayWidth(const std::string& text) {
  const std::size_t room = 2 * text.size() + 1;
  return room - (fmt::formatted_size("{:{}}", text, room) - text.size());
}

}  // namespace

void TextTable::Add(std::vector<std::string> cells) {
  WEIR_CHECK(cells.size() <= alignment_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  for (std::size_t i = 0; cells.size() > 1 && i < cells.size(); ++i) {
    const std::size_t width = DisplayWidth(cells[i]);
    if (width <= widest_) widths_[i] = std::max(widths_[i], width);
  }
  rows_.push_back(std::move(cells));
}

std::string TextTable::ToString(std::string_view indent) const {
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t room = row.size() > 1 ? widths_[i] : 0;
      const std::string padding(room - std::min(room, DisplayWidth(row[i])), ' ');
      line += alignment_[i] == 'r' ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string TextTable::TakeRows() {
  std::string text = ToString();
  rows_.clear();
  return text;
}

}  // namespace weir::tool
