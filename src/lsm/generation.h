#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "hot/hot_row.h"
#include "lsm/write_buffer.h"
#include "table/row_rules.h"
#include "timers/timer_log.h"

namespace weir {

// All changes between two freezes. Once frozen, it is the only thing that the writer shares with
// the drain.
struct Generation {
  std::uint32_t number = 0;
  std::deque<HotRow*> entries;                 // Owned by the hot table.
  std::unique_ptr<WriteBuffer> write_through;  // If there is one, it is drained instead.
  std::vector<FrozenTimers> timers;            // By ascending queue.
  Floors floors;                               // For all files older than this generation.
  std::shared_ptr<const RowRules> rules;
};

}  // namespace weir
