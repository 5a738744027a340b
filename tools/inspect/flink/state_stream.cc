#include "tools/inspect/flink/state_stream.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

namespace weir::flink {
namespace {

// A group is runs of entries, each run of one state:
//
//   group = run..., u16 kEndOfGroup
//   run   = u16 state, (int size, key, int size, value)...
//
// A key starts with its group, whose top bit is free, and set on the last entry of a run.
constexpr std::uint16_t kEndOfGroup = 0xFFFF;
constexpr unsigned kLastOfRun = 0x80;
constexpr std::uint32_t kMaxGroupsInOneByte = 128;

constexpr std::array kKindsByMode = {EntryKind::kSplit, EntryKind::kUnion, EntryKind::kBroadcast};

Status ReadGroup(Input& in, KeyGroup group, std::size_t group_bytes, std::size_t states,
                 FunctionRef<Status(const KeyedEntry&)> visit) {
  std::string key;
  std::string value;
  for (auto state = in.Number<std::uint16_t>(); state != kEndOfGroup && in.ok();
       state = in.Number<std::uint16_t>()) {
    in.Expect(state < states, "an entry belongs to no state");
    for (bool last = false; !last;) {
      in.Read(in.Count(), key);
      in.Read(in.Count(), value);
      ByteReader prefix(key);
      KeyGroup stored = prefix.BigEndian<std::uint8_t>();
      last = (stored & kLastOfRun) != 0;
      stored &= ~kLastOfRun;
      if (group_bytes == 2) stored = stored << 8 | prefix.BigEndian<std::uint8_t>();
      in.Expect(prefix.ok() && stored == group, "an entry lies in the wrong key group");
      WEIR_RETURN_IF_ERROR(in.status());
      WEIR_RETURN_IF_ERROR(visit({state, group, prefix.rest(), value}));
    }
  }
  in.Expect(in.AtEnd(), "a key group ends before the next begins");
  return in.status();
}

}  // namespace

Status ReadKeyedEntries(Input& in, const KeyGroupsHandle& handle, const StateHeader& header,
                        std::uint32_t max_parallelism, KeyGroupRange wanted,
                        FunctionRef<Status(const KeyedEntry&)> visit) {
  // An empty group has offset 0. The others lie back to back, which shows if one has been lost.
  const auto& offsets = handle.offsets;
  const auto next_used = [&](auto from) {
    return std::find_if(from, offsets.end(), [](std::uint64_t offset) { return offset != 0; });
  };
  const auto start_of = [&](auto at) { return at == offsets.end() ? handle.stream.size : *at; };
  auto at = next_used(offsets.begin());
  in.Expect(start_of(at) == in.position(), "the key groups do not follow the header");
  while (at != offsets.end() && in.ok()) {
    const auto next = next_used(at + 1);
    const KeyGroup group = handle.groups.begin + static_cast<KeyGroup>(at - offsets.begin());
    if (wanted.Contains(group)) {
      in.Select(*at, start_of(next), header.compressed);
      WEIR_RETURN_IF_ERROR(ReadGroup(in, group, max_parallelism > kMaxGroupsInOneByte ? 2 : 1,
                                     header.states.size(), visit));
    }
    at = next;
  }
  return in.status();
}

Status ReadOperatorElements(Input& in, const OperatorStateHandle& handle, const StateHeader& header,
                            FunctionRef<Status(const OperatorElement&)> visit) {
  // Elements have no length. They lie in the header's order, so each ends where the next begins.
  std::optional<OperatorElement> pending;
  std::uint64_t begin = in.position();
  std::string bytes;
  const auto advance_to = [&](std::uint64_t end) {
    in.Select(std::exchange(begin, end), end, header.compressed);
    in.ReadToEnd(bytes);
    in.Expect(pending || bytes.empty(), "the elements do not follow the header");
    if (!in.ok() || !pending) return in.status();
    return visit({pending->state, pending->index, bytes});
  };

  in.Expect(handle.states.size() == header.states.size(), "the header lacks a state");
  for (std::size_t state = 0; state < header.states.size() && in.ok(); ++state) {
    const StateInfo& info = header.states[state];
    const auto listed = handle.states.find(info.name);
    in.Expect(listed != handle.states.end(), "a state has no offsets");
    if (!in.ok()) break;
    const auto& [mode, offsets] = listed->second;
    in.Expect(mode < kKindsByMode.size() && kKindsByMode[mode] == info.kind,
              "a state is listed as of another kind");
    for (std::size_t index = 0; in.ok() && index < offsets.size(); ++index) {
      WEIR_RETURN_IF_ERROR(advance_to(offsets[index]));
      pending = {state, index};
    }
  }
  return advance_to(handle.stream.size);
}

}  // namespace weir::flink
