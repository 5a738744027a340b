#include "table/row.h"

namespace weir {

std::string_view WithoutExpired(std::string_view bytes, Cutoff cutoff, std::string& scratch) {
  const std::optional<Row> row = Row::Parse(bytes);
  if (!row || !row->stamped()) return bytes;
  if (cutoff.Expires(*row)) return {};
  if (!row->is_list()) return bytes;

  scratch = RowHeader(*row).bytes();
  ByteReader in(row->payload);
  while (!in.empty()) {
    const ListElement element = ReadElement(in, true);
    if (!cutoff.Expires(element.stamp)) AppendElement(element, true, scratch);
  }
  return in.ok() ? scratch : bytes;
}

}  // namespace weir
