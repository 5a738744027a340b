#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "state/live_rows.h"
#include "table/list_elements.h"
#include "weir/cut.h"

namespace weir {

// Turns the rows of a table set into the entries that the application would see.
class EntryReader {
 public:
  // Reads the entries of these `states` only, as they are at the time of the `clocks`.
  EntryReader(std::shared_ptr<const TableSet> tables, std::vector<StoredState> states,
              const ClockTimes& clocks);

  // Null at the end. The entry is valid until the next call.
  Result<const StateEntry*> Next();

  // Goes forward to a stored key, or to the start of a scope or a StatePrefix().
  Status Seek(std::string_view stored_key);

 private:
  std::shared_ptr<const TableSet> tables_;
  std::vector<StoredState> states_;
  ClockTimes clocks_;
  LiveRows rows_;
  ListElements elements_;  // What is left of the current row, if that is a list's.
  StateEntry entry_;
};

}  // namespace weir
