#pragma once

#include <cstdint>
#include <stop_token>

#include "lsm/generation.h"
#include "lsm/run_writer.h"
#include "lsm/table_set.h"

namespace weir {

struct Drained : WrittenRun {
  std::uint64_t raw_bytes = 0;
};

// Writes a frozen generation, without the deletions that hide nothing in the `older` files. A state
// with much to write gets files of its own, so that they can go or stay without the others.
Result<Drained> Drain(const Generation& generation, const TableSet& older, const TableHome& home,
                      const std::stop_token& stop);

}  // namespace weir
