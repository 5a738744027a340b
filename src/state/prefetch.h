#pragma once

#include <string_view>

#include "hot/forecast.h"
#include "state/locator.h"

namespace weir {

// A read of a keyed state, under any key and namespace.
struct StateRead {
  enum class Kind { kValue, kEntry, kMap, kList };

  void AddTo(Forecast& forecast, Locator& locator) const;

  StateId state = 0;
  Kind kind = Kind::kValue;
  std::string_view map_key;  // Of an entry.
  bool with_side_row = false;
};

}  // namespace weir
