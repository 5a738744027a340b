#include "table/expiry_floors.h"

#include <algorithm>

namespace weir {

void ExpiryFloors::Add(StateId state, const ExpiryFloor& later) {
  ExpiryFloor& floor = by_state_[state];
  floor.cutoff.first_live = std::max(floor.cutoff.first_live, later.cutoff.first_live);
  floor.final_stamp = later.Restamp(floor.final_stamp);
}

ExpiryFloor ExpiryFloors::Of(StateId state) const {
  const auto floor = by_state_.find(state);
  return floor == by_state_.end() ? ExpiryFloor() : floor->second;
}

std::string_view ExpiryFloors::Restamp(const ExpiryFloor& floor, std::string_view bytes,
                                       std::string& scratch) {
  std::optional<Row> row = Row::Parse(bytes);
  if (!row) return bytes;  // For its reader to report.
  if (row->stamp != kEndOfTime) return WithoutExpired(bytes, floor.cutoff, scratch);
  row->stamp = floor.final_stamp;
  if (row->stamp == ExpiryFloor::kExpired) return {};

  scratch = RowHeader(*row).bytes();
  if (!row->is_list()) return scratch += row->payload;
  ByteReader in(row->payload);
  while (!in.empty()) {
    ListElement element = ReadElement(in, true);
    element.stamp = floor.Restamp(element.stamp);
    if (element.stamp != ExpiryFloor::kExpired) AppendElement(element, true, scratch);
  }
  return in.ok() ? scratch : bytes;
}

}  // namespace weir
