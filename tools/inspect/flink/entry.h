#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/flink/state_header.h"
#include "tools/inspect/flink/value.h"
#include "weir/function_ref.h"

namespace weir::flink {

// What one line of a dump shows, decoded. The state's kind decides which members count, as it does
// for a DumpEntry.
struct Entry {
  std::string operator_name;
  std::uint32_t subtask = 0;
  const StateInfo* state = nullptr;

  std::uint32_t key_group = 0;
  ValueTree key;
  ValueTree name_space;
  ValueTree user_key;
  ValueTree value;  // Unless there are `elements`.
  // The stored bytes of a keyed list that can be decoded. As a tree, it would be many times larger.
  std::optional<std::string_view> elements;
  std::int64_t timestamp = 0;
  std::uint64_t index = 0;
};

// Until `visit` returns false. REQUIRES: entry.elements
void ForEachElement(const Entry& entry, FunctionRef<bool(Value)> visit);

// Overwrites `line`, whose memory it uses again.
void ToDumpEntry(const Entry& entry, DumpEntry& line);

}  // namespace weir::flink
