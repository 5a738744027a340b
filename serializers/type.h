#pragma once

// The type language of Schema::type as a tree, for code that meets types only at run time.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "weir/schema.h"
#include "weir/status.h"

namespace weir {

// Those of fixed size come first, then the other scalars.
enum class TypeKind : std::uint8_t {
  kBool,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kF32,
  kF64,
  kString,
  kBytes,
  kOptional,
  kList,
  kTuple,
  kStruct,
};

inline constexpr std::array<std::string_view, 17> kTypeKindNames = {
    "bool", "i8",  "i16",    "i32",   "i64",      "u8",   "u16",   "u32",   "u64",
    "f32",  "f64", "string", "bytes", "optional", "list", "tuple", "struct"};

inline std::string_view NameOf(TypeKind kind) { return kTypeKindNames[static_cast<int>(kind)]; }
inline bool IsFixed(TypeKind kind) { return kind < TypeKind::kString; }
inline bool IsScalar(TypeKind kind) { return kind < TypeKind::kOptional; }
inline bool IsFloat(TypeKind kind) { return kind == TypeKind::kF32 || kind == TypeKind::kF64; }
inline bool IsStringOrBytes(TypeKind kind) { return IsScalar(kind) && !IsFixed(kind); }

// Returns visit(T{}), where T is the C++ type of the kind. REQUIRES: IsFixed(kind)
auto VisitFixed(TypeKind kind, auto visit) {
  switch (kind) {
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type.
    case TypeKind::kI8:
      return visit(std::int8_t{});
    case TypeKind::kI16:
      return visit(std::int16_t{});
    case TypeKind::kI32:
      return visit(std::int32_t{});
    case TypeKind::kI64:
      return visit(std::int64_t{});
    case TypeKind::kU8:
      return visit(std::uint8_t{});
    case TypeKind::kU16:
      return visit(std::uint16_t{});
    case TypeKind::kU32:
      return visit(std::uint32_t{});
    case TypeKind::kU64:
      return visit(std::uint64_t{});
    case TypeKind::kF32:
      return visit(float{});
    case TypeKind::kF64:
      return visit(double{});
    // NOLINTEND(bugprone-branch-clone)
    default:
      WEIR_CHECK(kind == TypeKind::kBool);
      return visit(bool{});
  }
}

// REQUIRES: IsFixed(kind)
inline std::size_t SizeOf(TypeKind kind) {
  return VisitFixed(kind, [](auto zero) { return sizeof zero; });
}

struct Type {
  TypeKind kind = TypeKind::kBytes;
  std::vector<Type> children;      // One for an optional or list; the fields of a tuple or struct.
  std::vector<std::string> names;  // Of a struct's children.

  // The name of a struct's field, or the position of a tuple's.
  std::string FieldName(std::size_t index) const {
    return kind == TypeKind::kStruct ? names[index] : std::to_string(index);
  }

  friend bool operator==(const Type&, const Type&) = default;
};

// How many optionals, lists, tuples and structs may enclose a type. It bounds all recursion.
inline constexpr int kMaxTypeDepth = 32;

// Takes only the text that PrintType() gives, so equal types have equal texts. Fails with
// kInvalidArgument, naming the place and the cause.
Result<Type> ParseType(std::string_view text);

std::string PrintType(const Type& type);

Status ValidateSchema(const Schema& schema);

// For messages: "struct<a:i32> (version 2)".
std::string DescribeSchema(const Schema& schema);

// Removes one nested value from the front of `in`. False if there is no valid one.
[[nodiscard]] bool SkipValue(const Type& type, std::string_view& in);

// Fails with kCorruption unless the bytes are exactly one top-level value of the type.
Status ValidateValue(const Type& type, std::string_view encoded);

// Removes the byte that says whether an optional has a value, or a list another element.
// REQUIRES: `in` is part of a valid value.
inline bool TakeMarker(std::string_view& in) {
  const bool more = in.front() != 0;
  in.remove_prefix(1);
  return more;
}

// Removes one nested value and returns its bytes. REQUIRES: `in` is part of a valid value.
std::string_view TakeValue(const Type& type, std::string_view& in);

}  // namespace weir
