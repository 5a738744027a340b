#pragma once

// What is known of a table file without opening it. Snapshots store it.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "table/expiry_floors.h"
#include "table/stored_key.h"

namespace weir {

struct StoredFile {
  ContentHash hash;
  std::uint64_t size = 0;

  friend auto operator<=>(const StoredFile&, const StoredFile&) = default;
};

// A file of large values, and how many of its bytes the rows of one table point to.
struct ValueFileUse {
  StoredFile file;
  std::uint64_t bytes = 0;
};

// Bytes here are those of keys and rows before compression, wherever their values are.
struct StateStats {
  StateId state = 0;
  std::uint64_t rows = 0;  // Deleted ones included.
  std::uint64_t deletions = 0;
  std::uint64_t clears = 0;  // They count as deletions too.
  std::uint64_t bytes = 0;
  // An even, ascending sample of stamps or timers' times that ends with the latest.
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
  // Such a file has no notes, and only scopes in its filter.
  bool is_format_1() const { return tail_bytes == 0; }
  // Format 1 does not tell, so this is then a guess.
  std::uint64_t TailBytes() const {
    return is_format_1() ? std::min(size, size / 32 + (64 << 10)) : tail_bytes;
  }
  const StateStats* StatsOf(StateId state) const;
  std::uint64_t raw_bytes() const { return groups.back().end; }
  // What its filter and its index take in the cache, roughly.
  std::uint64_t FilterBytes() const;
  std::uint64_t IndexBytes() const { return std::min(raw_bytes(), 4 * size) / 256; }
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

  // All but the rows lies in so many bytes at the end, so one read is enough to open the file.
  std::uint64_t tail_bytes = 0;
  std::uint64_t filter_bytes = 0;
  std::uint64_t highest_fragment = 0;  // Of the numbers of list fragments.
  std::vector<ValueFileUse> values;    // Rows name them by their place here.

  // Zero unless all rows are fragments or clears. It only spares reads in new files, so it is not
  // stored, and is zero after a restore.
  std::uint64_t lowest_fragment = 0;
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

// The keys from `from` up to, but not including, `to`.
struct KeyRange {
  static KeyRange Of(KeyGroupRange groups) {
    return {StatePrefix(groups.begin), StatePrefix(groups.end)};
  }

  bool empty() const { return from >= to; }
  bool Contains(std::string_view key) const { return key >= from && key < to; }
  KeyRange Intersect(const KeyRange& other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }
  // Those that it reaches into.
  KeyGroupRange groups() const {
    return {GroupOf(from), GroupOf(to) + (to > StatePrefix(GroupOf(to)) ? 1 : 0)};
  }

  std::string from;  // Both have at least kStatePrefixBytes.
  std::string to;
};

// How an instance uses a file. Other instances may use other groups of the same file.
struct Placement {
  bool Hides(StateId state) const { return std::ranges::binary_search(hidden, state); }

  KeyGroupRange visible;
  // Where placements have the same key, the higher sequence wins. Those with the same sequence have
  // no state whose keys overlap.
  std::uint64_t sequence = 0;
  Floors floors;        // For a file of timers.
  ExpiryFloors expiry;  // For a file of rows.

  // What compaction has taken out of the file: the keys below `from`, those from `to` on, and whole
  // states, in ascending order. Empty means nothing.
  std::string from;
  std::string to;
  std::vector<StateId> hidden;
};

}  // namespace weir
