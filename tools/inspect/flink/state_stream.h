#pragma once

// The stored entries that follow a header. Each call takes the input as the header left it, holds
// one entry in memory at a time, and stops at the first failure that `visit` returns.

#include <cstdint>
#include <string_view>

#include "tools/inspect/flink/input.h"
#include "tools/inspect/flink/metadata.h"
#include "tools/inspect/flink/state_header.h"
#include "weir/function_ref.h"

namespace weir::flink {

struct KeyedEntry {
  std::size_t state = 0;  // Its position in the header.
  KeyGroup group = 0;
  std::string_view key;  // With its namespace and so on, but without the group.
  std::string_view value;
};

// Reads only the groups in `wanted`. REQUIRES: handle.canonical
Status ReadKeyedEntries(Input& in, const KeyGroupsHandle& handle, const StateHeader& header,
                        std::uint32_t max_parallelism, KeyGroupRange wanted,
                        FunctionRef<Status(const KeyedEntry&)> visit);

// One element of a list, or a whole broadcast map.
struct OperatorElement {
  std::size_t state = 0;  // Its position in the header.
  std::uint64_t index = 0;
  std::string_view bytes;
};

Status ReadOperatorElements(Input& in, const OperatorStateHandle& handle, const StateHeader& header,
                            FunctionRef<Status(const OperatorElement&)> visit);

}  // namespace weir::flink
