#pragma once

// The stored entries that follow a header. Each call takes the input as the header left it, holds
// one entry in memory at a time, and stops at the first failure that `visit` returns.

#include <cstdint>
#include <string_view>
#include <variant>

#include "tools/inspect/flink/input.h"
#include "tools/inspect/flink/metadata.h"
#include "tools/inspect/flink/state_header.h"
#include "weir/function_ref.h"

namespace weir::flink {

// Stands between the elements of a keyed list.
inline constexpr char kListSeparator = ',';

struct KeyPieces {
  std::string_view key;
  std::string_view name_space;
  std::string_view user_key;  // Of a map's entry.
  std::int64_t time = 0;      // Of a timer.
};

struct KeyedEntry {
  std::size_t state = 0;  // Its position in the header.
  KeyGroup group = 0;
  // A savepoint joins the pieces, and only decoding tells where each ends.
  std::variant<std::string_view, KeyPieces> key;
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
