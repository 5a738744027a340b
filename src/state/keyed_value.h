#pragma once

#include <span>
#include <string>

#include "state/cell_state.h"

namespace weir {

// What a RawValueState stands for.
class KeyedValue final : public CellState {
 public:
  using CellState::CellState;

 private:
  friend class RawValueState;
  Cell cell() { return context_.locator.Value(id_); }
};

}  // namespace weir
