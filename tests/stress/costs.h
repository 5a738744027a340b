#pragma once

#include <cstdint>

#include "stress/simulation.h"

namespace weir::stress {

// Runs a seeded mix of states through snapshots, restores and rescales, without faults. Throws a
// Violation for a wrong answer, or for a cost beyond the bounds of docs/guarantees.md.
Tally SimulateCosts(std::uint64_t seed);

}  // namespace weir::stress
