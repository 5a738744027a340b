#pragma once

// A line of a dump, taken apart and checked as far as that needs no schema.

#include <simdjson.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/inspect/dump_entry.h"
#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::rewrite {

// What a line of a patch says of its state.
struct EntryName {
  std::optional<std::string> operator_name;
  std::string state;
  std::optional<EntryKind> kind;
};

// For all lines of a patch.
struct EditDefaults {
  std::optional<std::string> operator_name;
  bool deletes = false;
};

// It has the members that its kind needs, and no others. The JSON lives in the parser.
struct DumpLine {
  static Result<DumpLine> Parse(std::string_view text, simdjson::dom::parser& parser);

  // A line of a patch may leave out the operator and the kind, which `kind_of` finds, and the
  // subtask of a broadcast map. Without an index, it appends to its list. With "delete":true, it
  // needs no value.
  static Result<DumpLine> ParseEdit(std::string_view text, simdjson::dom::parser& parser,
                                    const EditDefaults& defaults,
                                    FunctionRef<Result<EntryKind>(const EntryName&)> kind_of);

  // Visits the value of a keyed entry, or each element of a list.
  Status ForEachValue(FunctionRef<Status(const simdjson::dom::element&)> visit) const;

  std::uint64_t number = 0;  // For the caller to set.
  bool deletes = false;
  bool appends = false;
  std::string operator_name;
  std::string state;
  EntryKind kind = EntryKind::kValue;
  std::uint64_t subtask = 0;  // Keyed kinds may leave it out.
  std::optional<std::uint64_t> key_group;
  std::uint64_t index = 0;
  std::int64_t timestamp = 0;
  simdjson::dom::element key;
  std::optional<simdjson::dom::element> name_space;
  simdjson::dom::element user_key;
  simdjson::dom::element value;
  std::optional<simdjson::dom::element> filter_times;
};

Status WrongKind(std::string_view state, EntryKind stored, EntryKind given);
Status NoSuchSubtask(std::uint64_t subtask, std::size_t parallelism);

}  // namespace weir::rewrite
