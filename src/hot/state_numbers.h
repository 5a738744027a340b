#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "table/stored_key.h"

namespace weir {

// Gives states numbers of one byte, for as long as those last. A number never changes its meaning,
// so a drain may look up those of its rows while the writer hands out others.
class StateNumbers {
 public:
  StateId operator[](std::uint8_t number) const { return states_[number]; }

  std::optional<std::uint8_t> NumberFor(StateId state) {
    constexpr int kTries = 8;
    for (int step = 0; step < kTries && state != kFree; ++step) {
      const auto number = static_cast<std::uint8_t>(state + step);
      if (states_[number] == kFree) states_[number] = state;
      if (states_[number] == state) return number;
    }
    return std::nullopt;
  }

 private:
  static constexpr StateId kFree = 0;

  std::array<StateId, 256> states_ = {};
};

}  // namespace weir
