#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lsm/table_ref.h"

namespace weir {

class ReadPlan;

struct LookUpBuffers {
  // Call it once the row has been used.
  void ReleaseIfLarge();

  TableCursor cursor;
  RowBuffers rows;
  const TableRef* source = nullptr;  // Of the row that Get() has found.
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

  // Newest first: all of a family, or those that show a state.
  const std::vector<Run>& runs(Family family) const { return runs_[static_cast<int>(family)]; }
  std::span<const Run> runs(StateId state, Family family = Family::kRows) const;

  // The most files that one key can be in, or some number up to `enough`. Timers count for less.
  std::size_t depth(std::size_t enough) const;

  // False only for a description that Weir did not write.
  bool RunsAreDisjoint() const;

  // Leaves `row` empty if the key is absent, deleted or below its file's expiry floor. Not for
  // timers.
  Status Get(std::string_view key, std::string& row) const;
  // The same for many look-ups. The result is valid until `buffers` serve again.
  Result<std::string_view> Get(std::string_view key, LookUpBuffers& buffers) const;

  // Visits rows of the same state in the block where Get() has just found one, as Get() would give
  // them. It leaves out those that are absent, or for which it would have to read more.
  // That Get() must have been of this set, and its result is not valid afterwards.
  using NeighbourVisitor = FunctionRef<void(std::string_view key, std::string_view row)>;
  Status ForEachNeighbour(LookUpBuffers& buffers, NeighbourVisitor visit) const;

  // Whether a file with a higher sequence has the key, or clears its scope.
  Result<bool> Overrides(Family family, std::string_view key, std::uint64_t sequence,
                         LookUpBuffers& buffers) const;

  // Whether the filters leave room for a row under the key, or for a clear any row of its scope, in
  // files with a lower sequence. It reads no filter that does not fit in memory, nor any if
  // `missing` says so.
  Result<bool> MayHold(Family family, std::string_view key,
                       std::uint64_t below_sequence = UINT64_MAX,
                       Table::Missing missing = Table::Missing::kLoad) const;

  // Where a scan may start that is to end at `key` and read up to so many blocks of each run.
  // Nullopt if no lower key of its state is in the files.
  Result<std::optional<std::string>> KeyBefore(std::string_view key, std::size_t blocks) const;

  // Whether a store has to be asked for any of the files, those of values included.
  bool HasRemoteFiles() const;

  // These add what a look-up and the start of a scan would read.
  void PlanLookUp(Family family, std::string_view key, std::uint64_t above_sequence,
                  bool every_version, ReadPlan& plan) const;
  void PlanScan(std::string_view scope, ReadPlan& plan) const;
  // Sends for the filters that MayHold() would have to get from a store, one after the other.
  Status HintFiltersOf(StateId state) const;

 private:
  struct OfState {
    bool has_clears = false;
    std::vector<Run> runs;
  };
  struct Found {
    const TableRef* ref = nullptr;  // Whose row the cursor is at.
    bool cleared = false;
  };

  const std::unordered_map<StateId, OfState>& states(Family family) const {
    return states_[static_cast<int>(family)];
  }
  void Arrange(std::vector<TableRef> refs);
  Result<Found> Find(Family family, std::string_view key, std::uint64_t above_sequence,
                     TableCursor& cursor) const;

  std::vector<TableRef> refs_;
  std::array<std::vector<Run>, 2> runs_;
  // By family, since a dropped state's files may outlast it, and another kind take its name.
  std::array<std::unordered_map<StateId, OfState>, 2> states_;
};

}  // namespace weir
