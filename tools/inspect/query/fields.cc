#include "tools/inspect/query/fields.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "serializers/key_hash.h"
#include "weir/serializer.h"

namespace weir::query {
namespace {

constexpr std::string_view kKeyColumnsMark = "key-columns:";

// The paths of the scalars within the type.
void ListScalars(const Type& type, const std::string& path, std::vector<std::string>& paths) {
  if (IsScalar(type.kind)) {
    paths.push_back(path);
  } else if (type.kind == TypeKind::kOptional) {
    ListScalars(type.children[0], path, paths);
  } else if (type.kind != TypeKind::kList) {
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      ListScalars(type.children[i], path + '.' + type.FieldName(i), paths);
    }
  }
}

}  // namespace

std::optional<std::string_view> Below(std::string_view root, std::string_view path) {
  if (path == root) return "";
  if (!path.starts_with(root) || path[root.size()] != '.') return std::nullopt;
  return path.substr(root.size() + 1);
}

FieldNames::FieldNames(const Part& part, const StateDescriptor& state)
    : key_schema_(part.key_schema), state_(state), key_columns_(KeyColumnsOf(part)) {}

std::vector<std::string> FieldNames::Readings(std::string_view name) const {
  std::vector<std::string> paths = {std::string(name)};
  for (std::size_t i = 0; i < key_columns_.size(); ++i) {
    const std::string& column = key_columns_[i];
    if (name == column || name == '"' + column + '"' || name == "key." + column) {
      paths.push_back(fmt::format("key.{}", i));
    }
  }
  paths.push_back(fmt::format("value.{}", name));
  paths.push_back(fmt::format("key.{}", name));
  return paths;
}

Result<Field> FieldNames::Resolve(std::string_view name) const {
  for (std::string& path : Readings(name)) {
    Result<IndexedField> place = IndexedField::Resolve(path, key_schema_, state_.value_schema);
    if (!place.ok()) continue;
    const bool absent = place->in_key ? IsOperatorKind(state_.kind) : IsTimerKind(state_.kind);
    if (!absent) return Field{std::move(path), *std::move(place)};
  }
  return Error(StatusCode::kNotFound, "state {} has no field {}; it has: {}",
               Quote(FullName(state_)), Quote(name),
               Printable(fmt::format("{}", fmt::join(Examples(), ", "))));
}

std::vector<FieldNames::OtherMember> FieldNames::OtherMembers() const {
  std::vector<OtherMember> members;
  const auto add = [&](Member member, std::string_view name, const Schema& schema) {
    Result<Type> type = ParseType(schema.type);
    members.push_back({member, name, type.ok() ? *std::move(type) : Type()});
  };
  if (!IsOperatorKind(state_.kind) && state_.namespace_schema != Schema()) {
    add(Member::kNamespace, "namespace", state_.namespace_schema);
  }
  if (state_.kind == StateKind::kMap || state_.kind == StateKind::kBroadcastMap) {
    add(Member::kUserKey, "user_key", state_.map_key_schema);
  }
  if (IsTimerKind(state_.kind)) add(Member::kTimestamp, "timestamp", SchemaOf<std::int64_t>());
  return members;
}

Result<MemberField> FieldNames::ResolveInAnyMember(std::string_view name) const {
  const Result<Field> field = Resolve(name);
  if (field.ok()) {
    return MemberField{field->place.in_key ? Member::kKey : Member::kValue, field->place.reader};
  }
  if (('.' + std::string(name) + '.').find(".*.") != std::string::npos) {
    return Error(StatusCode::kNotFound,
                 "field {}: the step * is for Flink's state, and a list inside one of Weir's own "
                 "values cannot be searched",
                 Quote(name));
  }
  std::vector<std::string> others;
  for (const OtherMember& other : OtherMembers()) {
    ListScalars(other.type, std::string(other.name), others);
    const auto path = Below(other.name, name.substr(name.starts_with('.') ? 1 : 0));
    if (!path) continue;
    Result<FieldReader> reader = FieldReader::Resolve(other.type, *path);
    if (reader.ok()) return MemberField{other.member, *std::move(reader)};
  }
  std::string message(field.status().message());
  for (const std::string& path : others) message += ", " + Printable(path);
  return Status(StatusCode::kNotFound, std::move(message));
}

std::string FieldNames::NameOf(const std::string& path) const {
  const Result<Field> field = Resolve(path);
  if (!field.ok()) return path;
  std::vector<std::string> names = key_columns_;
  // A bare position would not say what it is a position in.
  const std::string rest = path.substr(path.find('.') + 1);
  if (rest.find_first_of("0123456789") != 0) {
    if (rest.size() > 2 && rest.front() == '"') names.push_back(rest.substr(1, rest.size() - 2));
    names.push_back(rest);
  }
  for (const std::string& name : names) {
    for (const std::string& reading : Readings(name)) {
      const auto place = IndexedField::Resolve(reading, key_schema_, state_.value_schema);
      if (!place.ok()) continue;
      if (place->IsSameAs(field->place)) return name;
      break;
    }
  }
  return path;
}

std::vector<std::string> FieldNames::Examples() const {
  std::vector<std::string> paths;
  if (const Result<Type> key = ParseType(key_schema_.type);
      key.ok() && !IsOperatorKind(state_.kind)) {
    ListScalars(*key, "key", paths);
    if (paths.size() == key_columns_.size()) paths = key_columns_;
  }
  std::vector<std::string> values;
  if (const Result<Type> value = ParseType(state_.value_schema.type);
      value.ok() && !IsTimerKind(state_.kind)) {
    ListScalars(*value, "value", values);
    const std::size_t root = value->kind == TypeKind::kStruct ? std::size("value") : 0;
    for (const std::string& path : values) paths.push_back(path.substr(root));
  }
  if (paths.empty()) paths.emplace_back("none that can be compared");
  return paths;
}

std::vector<std::string> KeyColumnsOf(const Part& part) {
  for (const StoredState& state : part.states) {
    const std::string_view data = state.descriptor.host_data;
    std::vector<std::string> columns;
    if (data.starts_with(kKeyColumnsMark) && Decode(data.substr(kKeyColumnsMark.size()), columns)) {
      return columns;
    }
  }
  return {};
}

std::optional<KeyGroup> GroupOfKey(const Identity& part, std::string_view key) {
  if (part.key_hash == KeyHash::kXxh3) return Xxh3KeyGroup(key, part.key_groups);
  const std::optional<FlinkKeyType> type = FlinkKeyTypeOf(part.key_schema.type);
  if (part.key_hash == KeyHash::kHost || !type) return std::nullopt;
  return FlinkGroupOfEncodedKey(*type, key, part.key_groups);
}

}  // namespace weir::query
