#pragma once

// Entries as bytes, on their way from a line of JSON into a snapshot.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "table/row.h"
#include "table/stored_key.h"
#include "tools/inspect/dump_entry.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::rewrite {

// All that a keyed entry holds.
struct Content {
  // There is then no entry.
  bool empty() const { return values.empty(); }
  void Add(const ListElement& value) { AppendElement(value, /*stamped=*/true, values); }
  void ForEach(FunctionRef<void(const ListElement&)> visit) const;

  friend bool operator==(const Content&, const Content&) = default;

  std::string values;  // One for each element of a list, and else one. A timer's has no bytes.
  std::optional<std::string> filter_times;  // The payload of its side row, if that is known.
};

// What a keyed entry is to be.
struct Edit {
  Family family() const { return kind == EntryKind::kTimer ? Family::kTimers : Family::kRows; }
  // Those of the row of a value, a map entry or a timer. For a list, only the scope counts.
  KeyParts parts() const;

  // For a sorter. The first appends.
  void Pack(std::string& out) const;
  static Edit Unpack(std::string_view packed);

  std::uint64_t line = 0;
  StateId state = 0;
  EntryKind kind = EntryKind::kValue;
  bool deletes = false;  // A line that does not may still leave nothing, as its values expire.
  KeyGroup group = 0;
  std::string key;
  std::string name_space;
  std::string map_key;
  std::int64_t time = 0;
  Content content;
};

// Visits the rows that store the content, in any order. A list's are numbered from
// `first_fragment`.
Status ForEachRow(const Edit& edit, bool stamped, std::uint64_t first_fragment,
                  FunctionRef<Status(std::string_view key, std::string_view row)> visit);

// "line 7 gives the same entry as line 3"
Status Repeated(std::uint64_t line, std::uint64_t earlier_line);

}  // namespace weir::rewrite
