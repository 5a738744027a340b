#include "lsm/scan_trail.h"

#include <algorithm>
#include <utility>

namespace weir {

void ScanTrail::Begin(const std::shared_ptr<const TableSet>& tables, std::size_t max_bytes) {
  // New files may have the addresses of those that are gone.
  if (tables_.lock() != tables) {
    *this = ScanTrail();
    tables_ = tables;
  }
  max_bytes_ = max_bytes;
  buffers_.values.AllowReadingAhead(max_bytes / 2);
}

void ScanTrail::End() {
  bytes_ = buffers_.values.bytes() + buffers_.scratch.capacity();
  for (const auto& place : places_) bytes_ += sizeof(Place) + place->cursor.bytes();
  if (bytes_ > max_bytes_) *this = ScanTrail();
}

TableCursor& ScanTrail::CursorIn(Run run, const Table& table) {
  const auto known = std::ranges::find(places_, run.data(), &Place::run);
  Place& place = known != places_.end()
                     ? **known
                     : *places_.emplace_back(std::make_unique<Place>(Place{run.data()}));
  if (std::exchange(place.table, &table) != &table) place.cursor.Open(table);
  return place.cursor;
}

}  // namespace weir
