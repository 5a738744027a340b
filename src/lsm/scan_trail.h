#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "lsm/table_set.h"

namespace weir {

// What one scan leaves for the next: the open block of each run, and values that were read ahead.
// Timers with equal times fire in key order, so the scans for a window go through each file once.
// For one RowCursor at a time.
class ScanTrail {
 public:
  // Call these before and after each scan. In between scans it keeps at most `max_bytes`.
  void Begin(const std::shared_ptr<const TableSet>& tables, std::size_t max_bytes);
  void End();

  // A cursor that is open in the table, which is one of the run's.
  TableCursor& CursorIn(Run run, const Table& table);
  RowBuffers& buffers() { return buffers_; }

  // As of the end of the last scan.
  std::size_t bytes() const { return bytes_; }

 private:
  struct Place {
    const TableRef* run = nullptr;
    const Table* table = nullptr;
    TableCursor cursor;
  };

  std::weak_ptr<const TableSet> tables_;
  std::vector<std::unique_ptr<Place>> places_;
  RowBuffers buffers_;
  std::size_t max_bytes_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace weir
