#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/short_bytes.h"
#include "table/bloom_filter.h"
#include "table/table_cursor.h"

namespace weir {

// A key of rows, hashed once for all the filters that are asked.
struct Probe {
  explicit Probe(std::string_view stored_key)
      : key(stored_key), scope(key.substr(0, ScopeSize(key))), hashes(key, scope.size()) {}

  std::string_view key;
  std::string_view scope;
  bloom_filter::Hashes hashes;
};

// For rows that cannot be handed on as their file has them.
struct RowBuffers {
  void ReleaseIfLarge();

  ValueReader values;
  std::string scratch;
};

// A file, as an instance uses it.
struct TableRef {
  const TableInfo& info() const { return table->info(); }

  // Whether all visible rows are lower than the key, or higher.
  bool EndsBefore(std::string_view key) const {
    return CompareBytes(info().largest_key, key) < 0 || IsPastTheEnd(key);
  }
  bool StartsAfter(std::string_view key) const {
    return GroupOf(key) < placement.visible.begin || CompareBytes(key, info().smallest_key) < 0 ||
           (!placement.from.empty() && key < placement.from);
  }
  bool IsPastTheEnd(std::string_view key) const {
    return GroupOf(key) >= placement.visible.end || (!placement.to.empty() && key >= placement.to);
  }

  bool StartsAfterScope(std::string_view scope) const;

  // No visible row lies outside.
  KeyRange keys() const;
  // The same file with no more than these keys. It may then show nothing.
  TableRef Within(const KeyRange& range) const;

  // Null unless it shows rows of the state.
  const StateStats* StatsOf(StateId state) const {
    return placement.Hides(state) ? nullptr : info().StatsOf(state);
  }
  bool Shows(std::string_view key) const {
    return !StartsAfter(key) && !EndsBefore(key) && StatsOf(StateOf(key)) != nullptr;
  }

  std::uint64_t HashFor(const Probe& probe) const {
    return info().is_format_1() ? probe.hashes.scope : probe.hashes.row;
  }
  // Whether that hash stands for the row, and not for all of a list or map.
  bool FiltersExactly(const Probe& probe) const {
    return HashFor(probe) != probe.hashes.scope || probe.key.size() == probe.scope.size() + 1;
  }
  Table::Missing about_missing_pages() const {
    return filter_fits ? Table::Missing::kLoad : Table::Missing::kLoadIfThereIsRoom;
  }
  Result<bool> MayHold(std::uint64_t hash) const {
    return table->MayHold(hash, about_missing_pages());
  }

  // What a row of the file counts as here: without what the expiry floors hide, and with its value
  // in place. With `keep_pointer`, it stays indirect if the floors leave it as it is.
  Result<std::string_view> Present(std::string_view key, std::string_view row, RowBuffers& buffers,
                                   bool keep_pointer = false) const {
    if (IsIndirect(row)) return PresentIndirect(key, row, buffers, keep_pointer);
    return placement.expiry.Apply(key, row, buffers.scratch);
  }
  Result<std::string_view> PresentIndirect(std::string_view key, std::string_view row,
                                           RowBuffers& buffers, bool keep_pointer) const;

  std::shared_ptr<const Table> table;
  Placement placement;
  // If the cache has no room for the filter, reading a page of it costs as much as reading the row.
  bool filter_fits = true;
};

// Files that do not overlap and have one sequence, in key order.
using Run = std::span<const TableRef>;

inline std::uint64_t SequenceOf(Run run) { return run.front().placement.sequence; }

// The file of the run that may show the key, or null.
const TableRef* FileFor(Run run, std::string_view key);

// The file of the run that may have a clear of the scope, or null.
const TableRef* FileWithClears(Run run, std::string_view scope);

// Whether the run has a clear of the scope. `cursor` is only a buffer.
Result<bool> Clears(Run run, const Probe& probe, TableCursor& cursor);

}  // namespace weir
