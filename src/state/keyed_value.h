#pragma once

#include <span>
#include <string>

#include "state/cell_state.h"

namespace weir {

// What a RawValueState stands for. Most calls read a value that is in memory, or replace the one
// just read with another of its size. All else is kept out of their way, in calls of its own.
class KeyedValue final : public CellState {
 public:
  using CellState::CellState;

 private:
  friend class RawValueState;
  using Value = Result<std::optional<std::string_view>>;

  Cell cell() { return context_.locator.Value(id_); }

  Value ReadValue();
  Value ReadUnderTtl();
  Value ReadMissing();

  // Where a new value of this size can be put over the one that was just read, or null. A read
  // under a TTL leaves no bookmark.
  char* PlaceOfLastRead(std::size_t size);
  void Overwrite(char* place, std::string_view value);
  Status LookUpAndWrite(std::string_view value);
  Result<WriteOutcome> LookUpAndWrite(std::string_view value, const RawWriteFilter& filter,
                                      const std::optional<std::int64_t>& event_time);
};

}  // namespace weir
