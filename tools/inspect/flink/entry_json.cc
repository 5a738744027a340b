#include "tools/inspect/flink/entry_json.h"

#include "base/coding.h"
#include "base/error.h"
#include "serializers/json_text.h"
#include "tools/inspect/flink/value_json.h"

namespace weir::flink {
namespace {

constexpr char kListSeparator = ',';

Status Damaged(const StateInfo& state, std::string_view part, const DataType& type) {
  return Error(StatusCode::kCorruption, "state {} has a {} that is not a valid {}",
               Quote(state.name), part, Printable(type.name));
}

// A stored key is the key, the namespace and a map's user key. If the first two both vary in
// length, each is followed by its length, low byte first, in as few bytes as will do. A timer has
// no lengths.
class KeyDecoder {
 public:
  KeyDecoder(const DataType& key_type, const StateInfo& state, std::string_view bytes)
      : key_type_(key_type),
        state_(state),
        rest_(bytes),
        has_lengths_(key_type.length < 0 && state.name_space.length < 0 &&
                     state.kind != EntryKind::kTimer) {}

  Status DecodeInto(DumpEntry& entry) {
    entry.key.clear();
    entry.name_space = entry.user_key = "null";
    const bool is_map = state_.kind == EntryKind::kMap;

    Outcome outcome = Take(key_type_, entry.key);
    if (outcome == Outcome::kOpaque) {
      // A namespace of fixed length can still be found from the end.
      const auto tail = static_cast<std::uint64_t>(state_.name_space.length);
      if (is_map || state_.name_space.length < 0 || tail > rest_.size()) return Hex(entry.key);
      const std::string_view key = rest_.substr(0, rest_.size() - tail);
      rest_.remove_prefix(key.size());
      if (AppendAsJson(key_type_, key, entry.key)) outcome = Outcome::kDecoded;
    }
    if (outcome != Outcome::kDecoded) return Damaged(state_, "key", key_type_);

    entry.name_space.clear();
    outcome = Take(state_.name_space, entry.name_space);
    if (outcome == Outcome::kOpaque) return Hex(entry.name_space);
    if (outcome == Outcome::kDamaged || (!is_map && !rest_.empty())) {
      return Damaged(state_, "namespace", state_.name_space);
    }
    if (!is_map) return {};
    entry.user_key.clear();
    if (AppendAsJson(state_.user_key, rest_, entry.user_key)) return {};
    return Damaged(state_, "map key", state_.user_key);
  }

 private:
  Outcome Take(const DataType& type, std::string& out) {
    const std::size_t before = rest_.size();
    const Outcome outcome = TakeAsJson(type, rest_, out);
    if (outcome != Outcome::kDecoded || !has_lengths_) return outcome;
    std::size_t length = before - rest_.size();
    do {
      if (!rest_.starts_with(static_cast<char>(length))) return Outcome::kDamaged;
      rest_.remove_prefix(1);
      length >>= 8;
    } while (length != 0);
    return outcome;
  }

  Status Hex(std::string& out) const {
    AppendJsonHex(rest_, out);
    return {};
  }

  const DataType& key_type_;
  const StateInfo& state_;
  std::string_view rest_;
  bool has_lengths_;
};

// The separator may also occur inside an element, so opaque ones cannot be told apart.
bool AppendList(const DataType& element, std::string_view bytes, std::string& out) {
  out = "[";
  for (std::string_view rest = bytes; !rest.empty();) {
    if (out.size() > 1) {
      if (rest[0] != kListSeparator) return false;
      rest.remove_prefix(1);
      out += ',';
    }
    const Outcome outcome = TakeAsJson(element, rest, out);
    if (outcome == Outcome::kDamaged) return false;
    if (outcome == Outcome::kOpaque) {
      out.clear();
      AppendJsonHex(bytes, out);
      return true;
    }
  }
  out += ']';
  return true;
}

// A flag for null comes first. The heap backend writes the serializer's own null after it.
bool AppendMapValue(const DataType& type, std::string_view bytes, std::string& out) {
  if (bytes.starts_with('\0')) return AppendAsJson(type, bytes.substr(1), out);
  out = "null";
  return bytes.starts_with('\1');
}

// A count, and that many keys and values back to back.
Result<Outcome> ForEachPair(const StateInfo& state, std::string_view bytes, DumpEntry& entry,
                            FunctionRef<Status(const DumpEntry&)> visit) {
  ByteReader counted(bytes);
  auto left = counted.BigEndian<std::uint32_t>();
  std::string_view rest = counted.rest();
  if (!counted.ok() || left > rest.size() + 1) return Outcome::kDamaged;
  for (; left > 0; --left) {
    entry.user_key.clear();
    entry.value.clear();
    Outcome outcome = TakeAsJson(state.user_key, rest, entry.user_key);
    if (outcome == Outcome::kDecoded) outcome = TakeAsJson(state.value, rest, entry.value);
    if (outcome != Outcome::kDecoded) return outcome;
    WEIR_RETURN_IF_ERROR(visit(entry));
  }
  return rest.empty() ? Outcome::kDecoded : Outcome::kDamaged;
}

}  // namespace

Status DecodeKeyedEntry(const DataType& key_type, const StateInfo& state, std::string_view key,
                        std::string_view value, DumpEntry& entry) {
  if (state.kind == EntryKind::kTimer) {
    ByteReader timer(key);
    entry.timestamp = timer.Time();
    if (!timer.ok()) return Damaged(state, "timer", key_type);
    return KeyDecoder(key_type, state, timer.rest()).DecodeInto(entry);
  }
  WEIR_RETURN_IF_ERROR(KeyDecoder(key_type, state, key).DecodeInto(entry));
  auto* append = AppendAsJson;
  if (state.kind == EntryKind::kList) append = AppendList;
  if (state.kind == EntryKind::kMap) append = AppendMapValue;
  entry.value.clear();
  return append(state.value, value, entry.value) ? Status() : Damaged(state, "value", state.value);
}

Status DecodeOperatorElement(const StateInfo& state, std::string_view bytes, DumpEntry& entry,
                             FunctionRef<Status(const DumpEntry&)> visit) {
  entry.value.clear();
  if (state.kind != EntryKind::kBroadcast) {
    if (AppendAsJson(state.value, bytes, entry.value)) return visit(entry);
    return Damaged(state, "value", state.value);
  }
  // A dry run first, since any pair may turn out to be opaque.
  WEIR_ASSIGN_OR_RETURN(
      const Outcome outcome,
      ForEachPair(state, bytes, entry, [](const DumpEntry&) { return Status(); }));
  if (outcome == Outcome::kDamaged) return Damaged(state, "value", state.value);
  if (outcome == Outcome::kDecoded) return ForEachPair(state, bytes, entry, visit).status();
  entry.user_key = "null";
  entry.value.clear();
  AppendJsonHex(bytes, entry.value);
  return visit(entry);
}

}  // namespace weir::flink
