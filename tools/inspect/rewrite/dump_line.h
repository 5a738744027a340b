#pragma once

// A line of a dump, taken apart and checked as far as that needs no schema.

#include <simdjson.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/inspect/dump_entry.h"
#include "weir/status.h"

namespace weir::rewrite {

// It has the members that its kind needs, and no others. The JSON lives in the parser.
struct DumpLine {
  static Result<DumpLine> Parse(std::string_view text, simdjson::dom::parser& parser);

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

}  // namespace weir::rewrite
