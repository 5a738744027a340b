#pragma once

#include <cstdint>

namespace weir {

class HotRow;

// Where a read found its row, so that the write that follows need not look again. It holds nothing
// in place, and is void once any row has left the index.
struct Bookmark {
  HotRow* row = nullptr;
  std::uint64_t departures = 0;  // HashIndex::departures() at the time.
};

}  // namespace weir
