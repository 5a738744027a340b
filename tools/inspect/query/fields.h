#pragma once

// The fields of a state's keys and values, as people name them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/part.h"
#include "state/indexed_field.h"

namespace weir::query {

struct Field {
  std::string path;  // As in StateDescriptor::indexed_fields.
  IndexedField place;
};

// The members of a dump's line that a condition can look into.
enum class Member : std::uint8_t { kKey, kValue, kNamespace, kUserKey, kTimestamp };

struct MemberField {
  Member member;
  FieldReader reader;
};

// The rest of a path that starts with the root.
std::optional<std::string_view> Below(std::string_view root, std::string_view path);

// Besides paths such as "key.0" and "value.dest", it knows them without their first step, and the
// names that a host gave to the columns of a tuple key.
class FieldNames {
 public:
  // The state is one of the part's.
  FieldNames(const Part& part, const StateDescriptor& state);

  // Fails with kNotFound, and names the fields that there are.
  Result<Field> Resolve(std::string_view name) const;

  // The same, and else paths that start with "namespace", "user_key" or "timestamp". A dot in front
  // means only those.
  Result<MemberField> ResolveInAnyMember(std::string_view name) const;

  // The shortest name that resolves to the path.
  std::string NameOf(const std::string& path) const;

 private:
  std::vector<std::string> Readings(std::string_view name) const;
  std::vector<std::string> Examples() const;
  struct OtherMember {
    Member member;
    std::string_view name;
    Type type;
  };
  std::vector<OtherMember> OtherMembers() const;

  Schema key_schema_;
  const StateDescriptor& state_;
  std::vector<std::string> key_columns_;
};

// The names of the key's columns, if the host data of one of the part's states has them.
std::vector<std::string> KeyColumnsOf(const Part& part);

// Nullopt if the host assigned the groups, or if the bytes are no key of the part's type.
std::optional<KeyGroup> GroupOfKey(const Identity& part, std::string_view key);

}  // namespace weir::query
