#include "tools/inspect/flink/entry_decoder.h"

#include "base/coding.h"
#include "base/error.h"
#include "tools/inspect/flink/value_decoder.h"

namespace weir::flink {
namespace {

Status Damaged(const StateInfo& state, std::string_view part, const DataType& type) {
  return Error(StatusCode::kCorruption, "state {} has a {} that is not a valid {}",
               Quote(state.name), part, Printable(type.name));
}

// A joined key is the key, the namespace and a map's user key. If the first two both vary in
// length, each is followed by its length. A timer starts with its time, and has no lengths.
bool HasLengths(const DataType& key_type, const StateInfo& state) {
  return key_type.length < 0 && state.name_space.length < 0 && state.kind != EntryKind::kTimer;
}

// Low byte first, in as few bytes as will do.
std::string LengthBytes(std::size_t length) {
  std::string bytes;
  do {
    bytes += static_cast<char>(length);
    length >>= 8;
  } while (length != 0);
  return bytes;
}

class JoinedKeyDecoder {
 public:
  JoinedKeyDecoder(const DataType& key_type, const StateInfo& state, std::string_view bytes)
      : key_type_(key_type), state_(state), rest_(bytes) {}

  Status DecodeInto(Entry& entry) {
    if (state_.kind == EntryKind::kTimer) {
      ByteReader timer(rest_);
      entry.timestamp = timer.Time();
      if (!timer.ok()) return Damaged(state_, "timer", key_type_);
      rest_ = timer.rest();
    }
    const bool is_map = state_.kind == EntryKind::kMap;

    Outcome outcome = Take(key_type_, entry.key);
    if (outcome == Outcome::kOpaque) {
      // A namespace of fixed length can still be found from the end.
      const auto tail = static_cast<std::uint64_t>(state_.name_space.length);
      if (is_map || state_.name_space.length < 0 || tail > rest_.size()) {
        entry.name_space.Clear().AddNull(state_.name_space);
        return LeaveRest(key_type_, entry.key);
      }
      const std::string_view key = rest_.substr(0, rest_.size() - tail);
      rest_.remove_prefix(key.size());
      if (DecodeValue(key_type_, key, entry.key)) outcome = Outcome::kDecoded;
    }
    if (outcome != Outcome::kDecoded) return Damaged(state_, "key", key_type_);

    outcome = Take(state_.name_space, entry.name_space);
    if (outcome == Outcome::kOpaque) return LeaveRest(state_.name_space, entry.name_space);
    if (outcome == Outcome::kDamaged || (!is_map && !rest_.empty())) {
      return Damaged(state_, "namespace", state_.name_space);
    }
    if (!is_map || DecodeValue(state_.user_key, rest_, entry.user_key)) return {};
    return Damaged(state_, "map key", state_.user_key);
  }

 private:
  Outcome Take(const DataType& type, ValueTree& out) {
    const std::size_t before = rest_.size();
    const Outcome outcome = TakeValue(type, rest_, out.Clear());
    if (outcome != Outcome::kDecoded || !HasLengths(key_type_, state_)) return outcome;
    const std::string length = LengthBytes(before - rest_.size());
    if (!rest_.starts_with(length)) return Outcome::kDamaged;
    rest_.remove_prefix(length.size());
    return outcome;
  }

  Status LeaveRest(const DataType& type, ValueTree& out) const {
    out.Clear().AddUndecoded(type, rest_);
    return {};
  }

  const DataType& key_type_;
  const StateInfo& state_;
  std::string_view rest_;
};

bool DecodesWhole(const DataType& type, std::string_view bytes, ValueTree& out) {
  return TakeValue(type, bytes, out.Clear()) == Outcome::kDecoded && bytes.empty();
}

Status DecodeKey(const StateHeader& header, const KeyedEntry& stored, Entry& entry) {
  const StateInfo& state = header.states[stored.state];
  entry.user_key.Clear().AddNull(state.user_key);
  const auto* pieces = std::get_if<KeyPieces>(&stored.key);
  if (pieces != nullptr && DecodesWhole(header.key, pieces->key, entry.key) &&
      DecodesWhole(state.name_space, pieces->name_space, entry.name_space)) {
    entry.timestamp = pieces->time;
    if (state.kind != EntryKind::kMap) return {};
    if (DecodeValue(state.user_key, pieces->user_key, entry.user_key)) return {};
    return Damaged(state, "map key", state.user_key);
  }
  // Opaque pieces are joined too, so that a checkpoint and a savepoint of one state are equal.
  std::string scratch;
  return JoinedKeyDecoder(header.key, state, JoinedKey(header, stored, scratch)).DecodeInto(entry);
}

// A dry run, since any element may turn out to be opaque. The separator may also occur inside an
// element, so opaque ones cannot be told apart.
bool DecodeList(const DataType& element, std::string_view bytes, Entry& entry) {
  const Outcome outcome = DecodeElements(element, bytes, entry.value, [](Value) { return true; });
  if (outcome == Outcome::kDecoded) {
    entry.elements = bytes;
  } else {
    entry.value.Clear().AddUndecoded(element, bytes);
  }
  return outcome != Outcome::kDamaged;
}

// A flag for null comes first. The heap backend writes the serializer's own null after it.
bool DecodeMapValue(const DataType& type, std::string_view bytes, ValueTree& out) {
  if (bytes.starts_with('\0')) return DecodeValue(type, bytes.substr(1), out);
  out.Clear().AddNull(type);
  return bytes.starts_with('\1');
}

// A broadcast map is a count, and that many keys and values back to back.
class PairDecoder {
 public:
  PairDecoder(const StateInfo& state, std::string_view bytes) : state_(state), bytes_(bytes) {}

  Status DecodeInto(Entry& entry, FunctionRef<Status()> visit) {
    // A dry run first, since any pair may turn out to be opaque.
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome, ForEachPair(entry, [] { return Status(); }));
    if (outcome == Outcome::kDamaged) return Damaged(state_, "value", state_.value);
    if (outcome == Outcome::kDecoded) return ForEachPair(entry, visit).status();
    entry.user_key.Clear().AddNull(state_.user_key);
    entry.value.Clear().AddUndecoded(*latest_type_, bytes_);
    return visit();
  }

 private:
  Result<Outcome> ForEachPair(Entry& entry, FunctionRef<Status()> visit) {
    ByteReader counted(bytes_);
    auto left = counted.BigEndian<std::uint32_t>();
    std::string_view rest = counted.rest();
    if (!counted.ok() || left > rest.size() + 1) return Outcome::kDamaged;
    for (; left > 0; --left) {
      Outcome outcome = Take(state_.user_key, rest, entry.user_key);
      if (outcome == Outcome::kDecoded) outcome = Take(state_.value, rest, entry.value);
      if (outcome != Outcome::kDecoded) return outcome;
      WEIR_RETURN_IF_ERROR(visit());
    }
    return rest.empty() ? Outcome::kDecoded : Outcome::kDamaged;
  }

  Outcome Take(const DataType& type, std::string_view& in, ValueTree& out) {
    latest_type_ = &type;
    return TakeValue(type, in, out.Clear());
  }

  const StateInfo& state_;
  std::string_view bytes_;
  const DataType* latest_type_ = nullptr;
};

}  // namespace

std::string_view JoinedKey(const StateHeader& header, const KeyedEntry& stored,
                           std::string& scratch) {
  const auto* pieces = std::get_if<KeyPieces>(&stored.key);
  if (pieces == nullptr) return std::get<std::string_view>(stored.key);
  const StateInfo& state = header.states[stored.state];
  scratch.clear();
  if (state.kind == EntryKind::kTimer) AppendTime(pieces->time, scratch);
  for (const std::string_view piece : {pieces->key, pieces->name_space}) {
    scratch += piece;
    if (HasLengths(header.key, state)) scratch += LengthBytes(piece.size());
  }
  return scratch += pieces->user_key;
}

Status DecodeKeyedEntry(const StateHeader& header, const KeyedEntry& stored, Entry& entry) {
  const StateInfo& state = header.states[stored.state];
  entry.state = &state;
  entry.key_group = stored.group;
  entry.elements.reset();
  WEIR_RETURN_IF_ERROR(DecodeKey(header, stored, entry));
  if (state.kind == EntryKind::kTimer) return {};
  auto* const decode = state.kind == EntryKind::kMap ? DecodeMapValue : DecodeValue;
  const bool sound = state.kind == EntryKind::kList
                         ? DecodeList(state.value, stored.value, entry)
                         : decode(state.value, stored.value, entry.value);
  return sound ? Status() : Damaged(state, "value", state.value);
}

Status DecodeOperatorElement(const StateHeader& header, const OperatorElement& stored, Entry& entry,
                             FunctionRef<Status()> visit) {
  const StateInfo& state = header.states[stored.state];
  entry.state = &state;
  entry.index = stored.index;
  entry.elements.reset();
  if (state.kind == EntryKind::kBroadcast) {
    return PairDecoder(state, stored.bytes).DecodeInto(entry, visit);
  }
  if (DecodeValue(state.value, stored.bytes, entry.value)) return visit();
  return Damaged(state, "value", state.value);
}

}  // namespace weir::flink
