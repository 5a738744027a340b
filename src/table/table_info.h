#pragma once

// What is known of a table file without opening it. Snapshots store all of it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "table/expiry_floors.h"
#include "table/stored_key.h"

namespace weir {

// Bytes here are those of keys and rows before compression.
struct StateStats {
  StateId state = 0;
  std::uint64_t rows = 0;  // Deleted ones included.
  std::uint64_t deletions = 0;
  std::uint64_t bytes = 0;
  // An even, ascending sample of stamps or timers' times that ends with the latest. It tells how
  // much of the file has expired or fired.
  std::vector<std::int64_t> times;
};

struct GroupExtent {
  KeyGroup group = 0;
  std::uint64_t end = 0;  // The bytes of this group and all before it.

  friend auto operator<=>(const GroupExtent&, const GroupExtent&) = default;
};

struct FieldSummary {
  StateId state = 0;
  std::string field;   // As in StateDescriptor::indexed_fields.
  std::string filter;  // An encoded pruning::FieldFilter.
};

struct TableInfo {
  const StateStats* StatsOf(StateId state) const;
  std::uint64_t raw_bytes() const { return groups.back().end; }
  std::uint64_t RawBytesIn(KeyGroupRange range) const;
  // The part of the file's content that lies in the range, from 0 to 1.
  double ShareOf(KeyGroupRange range) const;
  // The narrowest part of the range that has all its rows. Empty if it has none.
  KeyGroupRange Occupied(KeyGroupRange range) const;
  // The fewest extents that give the same answers as `groups` for all that lies in the range.
  std::vector<GroupExtent> ExtentsFor(KeyGroupRange range) const;

  ContentHash hash;
  std::uint64_t size = 0;
  Family family = Family::kRows;
  // Bounds, which are shorter than long keys; see key_bounds.h.
  std::string smallest_key;
  std::string largest_key;
  // Those with rows, ascending. The last is always there; after a restore, others may be
  // missing where no placement makes them visible.
  std::vector<GroupExtent> groups;
  std::vector<StateStats> states;  // By ascending id.
  std::vector<FieldSummary> fields;
};

// For each timer queue, the last timer that has fired. It stands in for a deletion of that timer
// and of all before it, so fired timers leave nothing to step over.
class Floors {
 public:
  void Raise(std::string_view fired_timer);
  void Raise(const Floors& other);

  // The queue's last fired timer.
  std::optional<std::string_view> Of(StateId queue) const;

  bool Covers(std::string_view timer) const;

  // The lowest key of the timer's group and queue that is not covered. REQUIRES: Covers(timer)
  std::string FirstAbove(std::string_view timer) const;

  const std::vector<std::string>& timers() const { return timers_; }

 private:
  std::vector<std::string> timers_;  // By ascending queue.
};

// How an instance uses a file. Other instances may use other groups of the same file.
struct Placement {
  KeyGroupRange visible;
  // Files with the same family and sequence form a run and do not overlap. Where runs have the
  // same key, the higher sequence wins.
  std::uint64_t sequence = 0;
  Floors floors;        // For a file of timers.
  ExpiryFloors expiry;  // For a file of rows.
};

}  // namespace weir
