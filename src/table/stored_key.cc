#include "table/stored_key.h"

#include "base/hash.h"

namespace weir {

StateId StateIdOf(std::string_view owner, std::string_view name) {
  std::string names;
  AppendSized(owner, names);
  names += name;
  return Hash64(names);
}

std::string StatePrefix(KeyGroup group, StateId state) {
  std::string prefix;
  AppendBigEndian(static_cast<std::uint16_t>(group), prefix);
  AppendBigEndian(state, prefix);
  return prefix;
}

std::size_t ScopeSize(std::string_view row_key) {
  ByteReader in(row_key);
  in.Bytes(kStatePrefixBytes);
  in.Sized();
  in.Sized();
  return in.ok() ? row_key.size() - in.rest().size() : 0;
}

std::uint64_t FragmentNumberOf(std::string_view row_key, std::size_t scope_size) {
  const bool is_fragment = row_key.size() == scope_size + 1 + sizeof(std::uint64_t) &&
                           row_key[scope_size] == static_cast<char>(Tag::kFragment);
  return is_fragment ? LoadBigEndian<std::uint64_t>(&row_key[scope_size + 1]) : 0;
}

std::optional<KeyParts> ParseKey(Family family, std::string_view stored) {
  ByteReader in(stored);
  KeyParts parts;
  parts.group = in.BigEndian<std::uint16_t>();
  parts.state = in.BigEndian<StateId>();
  if (family == Family::kTimers) {
    if (in.BigEndian<std::uint8_t>() != 0) return std::nullopt;
    parts.time = in.Time();
    parts.key = in.Sized();
    parts.name_space = in.rest();
  } else {
    parts.key = in.Sized();
    parts.name_space = in.Sized();
    const auto tag = in.BigEndian<std::uint8_t>();
    if (tag > static_cast<std::uint8_t>(Tag::kFragment)) return std::nullopt;
    parts.tag = static_cast<Tag>(tag);
    parts.suffix = in.rest();
  }
  return in.ok() ? std::optional(parts) : std::nullopt;
}

void AppendKey(Family family, const KeyParts& parts, std::string& out) {
  out += StatePrefix(parts.group, parts.state);
  if (family == Family::kTimers) {
    out += static_cast<char>(Tag::kMember);
    AppendTime(parts.time, out);
    AppendSized(parts.key, out);
    out += parts.name_space;
  } else {
    AppendSized(parts.key, out);
    AppendSized(parts.name_space, out);
    out += static_cast<char>(parts.tag);
    out += parts.suffix;
  }
}

bool FiresBefore(std::string_view timer, std::string_view other) {
  const std::int64_t time = TimeOf(timer);
  const std::int64_t other_time = TimeOf(other);
  return time != other_time ? time < other_time : timer < other;
}

}  // namespace weir
