#pragma once

#include <cstdint>
#include <stop_token>

#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir {

// Calls `work` for each part from 0 to `count`, on at most `parallelism` threads of which the
// caller's is one. The first failure stops the others through their token, and is returned.
Status ForEachPart(std::uint64_t count, int parallelism, const std::stop_token& cancel,
                   FunctionRef<Status(std::uint64_t part, const std::stop_token&)> work);

}  // namespace weir
