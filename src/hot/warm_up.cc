#include "hot/warm_up.h"

namespace weir {
namespace {

// A miss costs about as much as keeping so many rows. So blocks are kept once the misses have cost
// what keeping them all would, and a state of which little is read never pays for the rest.
constexpr double kRowsPerMiss = 32;
constexpr double kBytesBesideARow = 24;

}  // namespace

WarmUp::WarmUp(std::span<const TableRef> restored) {
  for (const TableRef& ref : restored) {
    const double share = ref.info().ShareOf(ref.placement.visible);
    for (const StateStats& stats : ref.info().states) {
      if (ref.placement.Hides(stats.state)) continue;
      const double rows = share * static_cast<double>(stats.rows);
      Restored& state = states_[stats.state];
      state.rows += rows;
      state.bytes += share * static_cast<double>(stats.bytes) + rows * kBytesBesideARow;
    }
  }
}

bool WarmUp::WantsBlock(StateId state, std::size_t due, FunctionRef<std::size_t()> used_bytes) {
  const auto found = states_.find(state);
  if (found == states_.end()) return false;
  Restored& restored = found->second;
  // The rest of the claim is for changes, and for drains.
  const double room = static_cast<double>(due) / 2;
  return ++restored.misses * kRowsPerMiss > restored.rows && restored.bytes <= room &&
         static_cast<double>(used_bytes()) <= room;
}

// Blocks are met more than once, and are rewritten. After so many rows, misses are due to eviction.
void WarmUp::Passed(StateId state, std::size_t rows) {
  Restored& restored = states_.at(state);
  restored.rows_passed += static_cast<double>(rows);
  if (restored.rows_passed > 2 * restored.rows) states_.erase(state);
}

}  // namespace weir
