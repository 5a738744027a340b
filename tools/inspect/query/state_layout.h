#pragma once

// The fields that the entries of one state can have, from its types alone.

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/query/query.h"
#include "tools/inspect/query/source.h"

namespace weir::query {

// How the values of a type come apart in a dump. Lists and maps do not, as their lengths vary.
struct Layout {
  enum class Kind : std::uint8_t { kAbsent, kNumber, kOther, kRecord };

  // Makes room for the values of another type too.
  void Merge(const Layout& other);

  Kind kind = Kind::kAbsent;
  std::vector<Layout> parts;  // Of a record, which has at least one.
  // Of a part: its name or position, and its JSON key, which is empty in an array.
  std::string name;
  std::string label;
  // A row of Flink's, which a dump may wrap to show its kind of change.
  bool is_row = false;
};

// The label of the part that holds a row's kind of change. Only rows in values have it.
inline constexpr std::string_view kRowKindLabel = "row_kind";

// Instances may have stored a state with different types, so this covers them all.
struct StateLayout {
  std::set<std::string> names;  // Several only if states of different owners share the name.
  std::set<EntryKind> kinds;
  std::vector<std::string> key_columns;
  Layout key;
  Layout name_space;
  Layout user_key;
  Layout value;  // Of a list, one element. Without the stamp of a TTL.
  bool stamped = false;
  bool has_filter_times = false;
  bool has_record_timestamps = false;
  bool has_headers = false;
};

// Of the one state that the query's operator and state leave. If that is none or several, the error
// lists the candidates. Reads no entries.
Result<StateLayout> LayoutOfChosenState(const Source& source, const Query& query);

}  // namespace weir::query
