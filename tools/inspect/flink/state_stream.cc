#include "tools/inspect/flink/state_stream.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/error.h"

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

std::size_t GroupBytes(std::uint32_t max_parallelism) {
  return max_parallelism > kMaxGroupsInOneByte ? 2 : 1;
}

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

// Where the first group with entries starts, from this one of the handle's on. An empty group has
// offset 0. The others lie back to back, which shows if one has been lost.
std::uint64_t StartFrom(const KeyGroupsHandle& handle, std::size_t place) {
  while (place < handle.offsets.size() && handle.offsets[place] == 0) ++place;
  return place < handle.offsets.size() ? handle.offsets[place] : handle.stream.size;
}

}  // namespace

std::string_view FromKeyOn(const StateHeader& header, const KeyedEntry& entry) {
  if (const auto* pieces = std::get_if<KeyPieces>(&entry.key)) return pieces->key;
  const auto joined = std::get<std::string_view>(entry.key);
  const bool has_time = header.states[entry.state].kind == EntryKind::kTimer;
  return joined.substr(has_time ? std::min(kTimeBytes, joined.size()) : 0);
}

Status ReadKeyedEntries(Input& in, const KeyGroupsHandle& handle, const StateHeader& header,
                        std::uint32_t max_parallelism, KeyGroupRange wanted,
                        FunctionRef<Status(const KeyedEntry&)> visit) {
  in.Expect(StartFrom(handle, 0) == in.position(), "the key groups do not follow the header");
  wanted = wanted.Intersect(handle.groups);
  for (KeyGroup group = wanted.begin; group < wanted.end; ++group) {
    WEIR_RETURN_IF_ERROR(ReadKeyGroup(in, handle, header, max_parallelism, group, visit));
  }
  return in.status();
}

Status ReadKeyGroup(Input& in, const KeyGroupsHandle& handle, const StateHeader& header,
                    std::uint32_t max_parallelism, KeyGroup group,
                    FunctionRef<Status(const KeyedEntry&)> visit) {
  const std::size_t place = group - handle.groups.begin;
  if (handle.offsets[place] == 0) return in.status();
  in.Select(handle.offsets[place], StartFrom(handle, place + 1), header.compressed);
  return ReadGroup(in, group, GroupBytes(max_parallelism), header.states.size(), visit);
}

KeyedEntryWriter::KeyedEntryWriter(KeyGroupRange groups, std::uint32_t max_parallelism,
                                   std::uint64_t written)
    : groups_(groups),
      group_bytes_(GroupBytes(max_parallelism)),
      written_(written),
      offsets_(groups.size()) {}

Status KeyedEntryWriter::Add(KeyGroup group, std::size_t state, std::string_view joined_key,
                             std::string_view value, std::string& out) {
  if (!groups_.Contains(group) || group < held_group_) {
    return Error(StatusCode::kCorruption, "an entry of key group {} is out of order", group);
  }
  if (value.size() > INT32_MAX) {
    return Error(StatusCode::kLimitExceeded, "a list has {} bytes, more than Flink can restore",
                 value.size());
  }
  const auto id = static_cast<std::uint16_t>(state);
  if (!held_.empty() && group == held_group_) {
    Release(state == held_state_ ? std::nullopt : std::optional(id), out);
  } else {
    Release(kEndOfGroup, out);
    offsets_[group - groups_.begin] = written_;
    AppendBigEndian(id, out);
    written_ += sizeof id;
  }
  held_group_ = group;
  held_state_ = state;
  AppendBigEndian(static_cast<std::uint32_t>(group_bytes_ + joined_key.size()), held_);
  if (group_bytes_ == 2) held_ += static_cast<char>(group >> 8);
  held_ += static_cast<char>(group);
  AppendBigEndian(static_cast<std::uint32_t>(value.size()), held_ += joined_key);
  held_ += value;
  return {};
}

std::vector<std::uint64_t> KeyedEntryWriter::Finish(std::string& out) && {
  Release(kEndOfGroup, out);
  return std::move(offsets_);
}

void KeyedEntryWriter::Release(std::optional<std::uint16_t> marker, std::string& out) {
  if (held_.empty()) return;
  if (marker) {
    held_[sizeof(std::int32_t)] |= static_cast<char>(kLastOfRun);
    AppendBigEndian(*marker, held_);
  }
  out += held_;
  written_ += held_.size();
  held_.clear();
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

std::string EncodeOperatorState(std::uint32_t format, std::vector<OperatorStateToWrite> states,
                                OperatorStateHandle& handle) {
  constexpr std::uint32_t kFirstFormatWithCompression = 6;
  std::string out;
  AppendBigEndian(format, out);
  if (format >= kFirstFormatWithCompression) out += '\0';
  const auto maps = std::stable_partition(states.begin(), states.end(), [](const auto& one) {
    return one.state->kind != EntryKind::kBroadcast;
  });
  for (const auto& family : {std::span(states.begin(), maps), std::span(maps, states.end())}) {
    AppendBigEndian(static_cast<std::uint16_t>(family.size()), out);
    for (const OperatorStateToWrite& one : family) out += one.state->stored;
  }
  for (const auto& [state, elements] : states) {
    auto& [mode, offsets] = handle.states[state->name];
    mode = static_cast<std::uint8_t>(std::ranges::find(kKindsByMode, state->kind) -
                                     kKindsByMode.begin());
    for (const std::string& element : elements) {
      offsets.push_back(out.size());
      out += element;
    }
  }
  return out;
}

}  // namespace weir::flink
