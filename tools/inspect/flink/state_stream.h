#pragma once

// The stored entries that follow a header. Each call takes the input as the header left it, holds
// one entry in memory at a time, and stops at the first failure that `visit` returns.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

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

// Bytes that start with the entry's key.
std::string_view FromKeyOn(const StateHeader& header, const KeyedEntry& entry);

// Reads only the groups in `wanted`. REQUIRES: handle.canonical
Status ReadKeyedEntries(Input& in, const KeyGroupsHandle& handle, const StateHeader& header,
                        std::uint32_t max_parallelism, KeyGroupRange wanted,
                        FunctionRef<Status(const KeyedEntry&)> visit);

// The same for a caller that does other work between groups. It may go on from an earlier call.
Status ReadKeyGroup(Input& in, const KeyGroupsHandle& handle, const StateHeader& header,
                    std::uint32_t max_parallelism, KeyGroup group,
                    FunctionRef<Status(const KeyedEntry&)> visit);

// The reverse, with no compression. It appends to `out`, of which the caller may take bytes away.
class KeyedEntryWriter {
 public:
  // `written` counts all bytes of the stream so far.
  KeyedEntryWriter(KeyGroupRange groups, std::uint32_t max_parallelism, std::uint64_t written);

  // The groups must ascend.
  Status Add(KeyGroup group, std::size_t state, std::string_view joined_key, std::string_view value,
             std::string& out);
  // Returns the offset of each group.
  std::vector<std::uint64_t> Finish(std::string& out) &&;

 private:
  // Only the next entry tells whether one is the last of its run.
  void Release(std::optional<std::uint16_t> marker, std::string& out);

  KeyGroupRange groups_;
  std::size_t group_bytes_;
  std::uint64_t written_;
  std::vector<std::uint64_t> offsets_;
  std::string held_;
  KeyGroup held_group_ = 0;
  std::size_t held_state_ = 0;
};

// One element of a list, or a whole broadcast map.
struct OperatorElement {
  std::size_t state = 0;  // Its position in the header.
  std::uint64_t index = 0;
  std::string_view bytes;
};

Status ReadOperatorElements(Input& in, const OperatorStateHandle& handle, const StateHeader& header,
                            FunctionRef<Status(const OperatorElement&)> visit);

struct OperatorStateToWrite {
  const StateInfo* state;
  std::vector<std::string> elements;
};

// The reverse, header included and with no compression. `format` is that of a header which the
// same release of Flink wrote. It fills in the handle's states.
std::string EncodeOperatorState(std::uint32_t format, std::vector<OperatorStateToWrite> states,
                                OperatorStateHandle& handle);

}  // namespace weir::flink
