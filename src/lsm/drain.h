#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "lsm/generation.h"
#include "lsm/run_writer.h"

namespace weir {

struct Drained {
  std::vector<std::shared_ptr<const Table>> tables;
  std::uint64_t raw_bytes = 0;
};

// Writes a frozen generation as one run of each family.
Result<Drained> Drain(const Generation& generation, const TableHome& home,
                      const std::stop_token& stop);

}  // namespace weir
