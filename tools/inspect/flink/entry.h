#pragma once

#include <cstdint>
#include <string>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/flink/state_header.h"
#include "tools/inspect/flink/value.h"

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
  ValueTree value;  // A keyed list is one array.
  std::int64_t timestamp = 0;
  std::uint64_t index = 0;
};

// Overwrites `line`, whose memory it uses again.
void ToDumpEntry(const Entry& entry, DumpEntry& line);

}  // namespace weir::flink
