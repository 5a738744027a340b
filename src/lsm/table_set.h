#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/table_cursor.h"

namespace weir {

struct TableRef {
  const TableInfo& info() const { return table->info(); }

  // Whether all visible rows are lower than the key, or higher.
  bool EndsBefore(std::string_view key) const {
    return GroupOf(key) >= placement.visible.end || info().largest_key < key;
  }
  bool StartsAfter(std::string_view key) const {
    return GroupOf(key) < placement.visible.begin || key < info().smallest_key;
  }

  std::shared_ptr<const Table> table;
  Placement placement;
};

// Files that do not overlap, in key order.
using Run = std::span<const TableRef>;

struct LookUpBuffers {
  // Call it once the row has been used.
  void ReleaseIfLarge();

  TableCursor cursor;
  std::string scratch;
};

// An instance's rows on disk at one moment. Immutable, and so thread-safe.
class TableSet {
 public:
  // Leaves out files with nothing to show: no row in their visible range, or only fired timers.
  explicit TableSet(std::vector<TableRef> refs = {});
  TableSet(const TableSet&) = delete;
  TableSet& operator=(const TableSet&) = delete;

  const std::vector<TableRef>& refs() const { return refs_; }

  // Each once, however many references it has.
  std::vector<const Table*> files() const;

  // Newest first.
  const std::vector<Run>& runs(Family family) const { return runs_[static_cast<int>(family)]; }

  // False only for a description that Weir did not write.
  bool RunsAreDisjoint() const;

  // Leaves `row` empty if the key is absent, deleted or below its file's expiry floor. Not for
  // timers.
  Status Get(std::string_view key, std::string& row) const;
  // The same for many look-ups. The result is valid until `buffers` serve again.
  Result<std::string_view> Get(std::string_view key, LookUpBuffers& buffers) const;

 private:
  std::vector<TableRef> refs_;
  std::vector<Run> runs_[2];
};

}  // namespace weir
