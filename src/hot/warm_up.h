#pragma once

#include <cstddef>
#include <map>
#include <span>

#include "lsm/table_ref.h"
#include "weir/function_ref.h"

namespace weir {

// Decides when a miss should keep all the values of the block that it has read, and not only its
// own. That pays after a restore, for a state that fits in memory and is read all over.
class WarmUp {
 public:
  explicit WarmUp(std::span<const TableRef> restored);

  // Call it for each row of a value state that was found in a file. The backend has a claim to
  // `due` bytes of memory.
  bool WantsBlock(StateId state, std::size_t due, FunctionRef<std::size_t()> used_bytes);
  // Counts the rows of such a block.
  void Passed(StateId state, std::size_t rows);

 private:
  struct Restored {
    double rows = 0;
    double bytes = 0;  // Once they are in memory.
    double misses = 0;
    double rows_passed = 0;
  };

  std::map<StateId, Restored> states_;
};

}  // namespace weir
