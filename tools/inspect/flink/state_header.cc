#include "tools/inspect/flink/state_header.h"

#include <array>
#include <utility>

#include "base/error.h"

namespace weir::flink {
namespace {

using enum EntryKind;

constexpr std::uint32_t kFormat = 6;
constexpr std::uint32_t kOperatorFormatWithoutCompression = 5;
constexpr std::uint32_t kSnapshotFormat = 2;

enum class Family : std::uint32_t { kKeyValue, kOperatorList, kBroadcast, kPriorityQueue };

constexpr auto kKindsByOption = std::to_array<std::pair<std::string_view, EntryKind>>({
    {"VALUE", kValue},
    {"LIST", kList},
    {"MAP", kMap},
    {"REDUCING", kReducing},
    {"AGGREGATING", kAggregating},
    {"SPLIT_DISTRIBUTE", kSplit},
    {"UNION", kUnion},
    {"BROADCAST", kBroadcast},
});

std::uint32_t ReadFormat(Input& in, std::uint32_t oldest) {
  const std::uint32_t format = in.Count();
  if (format < oldest || format > kFormat) {
    in.Fail(Error(StatusCode::kIncompatible,
                  "a state header has format {}, and this version reads format {}", format,
                  kFormat));
  }
  return format;
}

DataType ReadSerializer(Input& in) {
  in.Expect(in.Count() == kSnapshotFormat, "expected a serializer");
  return ReadSerializerSnapshot(in);
}

EntryKind ReadKind(Input& in) {
  const auto family = static_cast<Family>(in.Count());
  std::string option;
  for (auto left = in.ListSize(); left > 0 && in.ok(); --left) {
    const std::string name = in.Text();
    const std::string value = in.Text();
    if (name == "KEYED_STATE_TYPE" || name == "OPERATOR_STATE_DISTRIBUTION_MODE") option = value;
  }
  if (family == Family::kPriorityQueue) return kTimer;
  if (family > Family::kPriorityQueue) option = "State V2";
  for (const auto& [name, kind] : kKindsByOption) {
    if (name != option) continue;
    const Family of_operators = kind == kBroadcast ? Family::kBroadcast : Family::kOperatorList;
    in.Expect(family == (IsKeyed(kind) ? Family::kKeyValue : of_operators),
              "a state is of two kinds");
    return kind;
  }
  in.Fail(Error(StatusCode::kIncompatible, "the kind {} is not supported", Quote(option)));
  return kValue;
}

// Flink records one serializer for a whole list, map or timer, but stores the parts apart.
void SplitValueType(StateInfo& state, Input& in) {
  DataType whole = std::move(state.value);
  const bool opaque = whole.encoding == Encoding::kOpaque;
  if (state.kind == kTimer) {
    if (!whole.name.starts_with("Timer<") || whole.children.size() != 2) {
      return in.Fail(
          Error(StatusCode::kIncompatible, "a queue of {} is not supported", Quote(whole.name)));
    }
    state.name_space = std::move(whole.children[1]);
    state.value = {};
  } else if (opaque) {
    if (state.kind == kMap) state.user_key = whole;
    state.value = std::move(whole);
  } else if (state.kind == kList) {
    in.Expect(whole.encoding == Encoding::kList, "a list state has no list serializer");
    if (in.ok()) state.value = std::move(whole.children[0]);
  } else {
    in.Expect(whole.encoding == Encoding::kList && whole.name.starts_with("Map<"),
              "a map state has no map serializer");
    if (!in.ok()) return;
    std::vector<DataType>& pair = whole.children[0].children;
    state.user_key = std::move(pair[0]);
    state.value = std::move(pair[1].children[0]);
  }
}

// What was read since `begin`.
std::string BytesSince(std::uint64_t begin, Input& in) {
  const std::uint64_t end = in.position();
  in.Select(begin, end + in.remaining(), false);
  std::string bytes;
  in.Read(end - begin, bytes);
  return bytes;
}

Result<StateInfo> ReadState(Input& in, bool keyed) {
  const std::uint64_t begin = in.position();
  StateInfo state{.name = in.Text()};
  WEIR_RETURN_IF_ERROR(in.status());
  state.kind = ReadKind(in);
  in.Expect(IsKeyed(state.kind) == keyed, "keyed and operator state are mixed");
  for (auto left = in.ListSize(); left > 0 && in.ok(); --left) {
    const std::string role = in.Text();
    DataType type = ReadSerializer(in);
    if (role == "VALUE_SERIALIZER") {
      state.value = std::move(type);
    } else if (role == "NAMESPACE_SERIALIZER") {
      state.name_space = std::move(type);
    } else {
      in.Expect(role == "KEY_SERIALIZER", "a serializer has an unknown role");
      state.user_key = std::move(type);
    }
  }
  if (in.ok() && (state.kind == kList || state.kind == kMap || state.kind == kTimer)) {
    SplitValueType(state, in);
  }
  state.stored = BytesSince(begin, in);
  if (!in.ok()) return in.status().WithContext("state " + Quote(state.name));
  return state;
}

Status ReadStates(Input& in, bool keyed, std::vector<StateInfo>& states) {
  for (auto left = in.Number<std::uint16_t>(); left > 0; --left) {
    WEIR_ASSIGN_OR_RETURN(states.emplace_back(), ReadState(in, keyed));
  }
  return in.status();
}

}  // namespace

DataType ReadKeySerializer(Input& in) {
  DataType key = ReadSerializer(in);
  key.pads_nulls = key.encoding == Encoding::kSqlRow;
  return key;
}

Result<StateInfo> ReadKeyedState(Input& in) { return ReadState(in, true); }

std::string EncodeKeyedHeader(std::string_view key_serializer,
                              std::span<const std::string> states) {
  std::string bytes;
  AppendBigEndian(kFormat, bytes);
  bytes += '\0';
  AppendBigEndian(static_cast<std::uint16_t>(states.size()), bytes += key_serializer);
  for (const std::string& state : states) bytes += state;
  return bytes;
}

bool IsQueue(const std::string& state) {
  Input in(state, "a state");
  in.Text();
  return static_cast<Family>(in.Count()) == Family::kPriorityQueue;
}

DataType NamespaceOf(const std::string& state) {
  constexpr std::string_view kRole("\0\x14NAMESPACE_SERIALIZER", 22);
  const std::size_t role = state.rfind(kRole);
  if (role == std::string::npos) return {};
  Input in(state.substr(role + kRole.size()), "a state");
  DataType type = ReadSerializer(in);
  return in.ok() ? type : DataType();
}

Result<StateHeader> ReadKeyedHeader(Input& in) {
  ReadFormat(in, kFormat);
  StateHeader header{.compressed = in.Flag()};
  const std::uint64_t begin = in.position();
  header.key = ReadKeySerializer(in);
  header.stored_key = BytesSince(begin, in);
  WEIR_RETURN_IF_ERROR(ReadStates(in, true, header.states));
  return header;
}

Result<StateHeader> ReadOperatorHeader(Input& in) {
  const std::uint32_t format = ReadFormat(in, kOperatorFormatWithoutCompression);
  StateHeader header{.compressed = format == kFormat && in.Flag()};
  WEIR_RETURN_IF_ERROR(ReadStates(in, false, header.states));  // Lists.
  WEIR_RETURN_IF_ERROR(ReadStates(in, false, header.states));  // Broadcast maps.
  return header;
}

}  // namespace weir::flink
