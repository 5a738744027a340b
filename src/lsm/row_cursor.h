#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lsm/table_set.h"

namespace weir {

class ScanTrail;

// Which rows a cursor is asked for. Files that cannot hold any are not opened.
struct RowSelection {
  // By what is known of the file without a read.
  bool MayBeIn(const TableRef& ref) const;

  std::optional<StateId> state;
  // Ends the cursor at the first key outside of it. Requires `state`.
  std::string_view scope;
  // Shows clears, and leaves large values where they are.
  bool as_stored = false;
  // The caller seeks past all timers before this time. Requires `state`.
  std::int64_t earliest_timer = INT64_MIN;
};

// Merges runs into the newest version of each key, in key order. It hides what placements leave
// out, fired timers, and what is cleared. Deletions show as empty rows, as does what is below an
// expiry floor. For one thread.
class RowCursor {
 public:
  // The runs come newest first. Their files, the selected scope and the trail must outlive the
  // cursor.
  explicit RowCursor(std::span<const Run> runs, RowSelection selection = {},
                     ScanTrail* trail = nullptr);
  ~RowCursor();

  // To the first key that is not lower. REQUIRES: key.size() >= kStatePrefixBytes, and keys of
  // successive calls do not descend.
  Status Seek(std::string_view key);
  Status Next();

  // False at the end, and for good after a failure.
  bool valid() const { return !heap_.empty(); }
  const Status& status() const { return status_; }

  // Valid until the cursor moves.
  std::string_view key() const;
  std::string_view row() const { return row_; }
  const TableRef& source() const;

  // How many outdated versions it has stepped over.
  std::uint64_t rows_skipped() const { return rows_skipped_; }

 private:
  class RunCursor;
  Status Reorder(std::size_t position, Status move);
  Status StepOver();
  Status Settle();
  Status StartRemoteSeeks(std::string_view key);
  Status StartRemoteValues();
  Status FindClearBefore(std::string_view key);
  Status Stop(Status failure);
  Status SeekAll(std::string_view key);

  RowSelection selection_;
  ScanTrail* trail_;
  std::vector<RunCursor> runs_;
  std::vector<RunCursor*> heap_;  // Those with rows left; the lowest key and newest run on top.
  // The second lowest, if its key is known to be above the top's. Runs often keep the top for many
  // rows, as those of different states do, and each then costs one comparison.
  const RunCursor* runner_up_ = nullptr;
  std::string_view row_;
  RowBuffers buffers_;
  // The latest clear that it has passed, and the sequence of its run.
  std::string cleared_scope_;
  std::uint64_t cleared_below_ = 0;
  std::string values_started_until_;
  std::uint64_t rows_skipped_ = 0;
  Status status_;
};

}  // namespace weir
