#include <simdjson.h>

#include <cmath>

#include "base/error.h"
#include "serializers/json.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "serializers/scalar_text.h"
#include "weir/serializer.h"

namespace weir {
namespace {

using Json = simdjson::dom::element;

template <typename T>
std::optional<T> As(Json json) {
  T value{};
  if (json.get(value) != simdjson::SUCCESS) return std::nullopt;
  return value;
}

Status Expected(std::string_view what, Json json) {
  return Error(StatusCode::kInvalidArgument, "expected {}, not {}", what,
               Quote(simdjson::minify(json)));
}

Status EncodeStringOrBytes(TypeKind kind, Json json, std::string& out) {
  const bool is_string = kind == TypeKind::kString;
  if (const auto text = As<std::string_view>(json); text && is_string) {
    out += *text;
    return {};
  }
  const auto object = As<simdjson::dom::object>(json);
  std::string_view hex;
  if (object && object->size() == 1 && (*object)["hex"].get(hex) == simdjson::SUCCESS) {
    return ParseScalar(TypeKind::kBytes, hex, out);
  }
  return Expected(is_string ? "a string" : R"(bytes as {"hex":"..."})", json);
}

Status EncodeFloat(TypeKind kind, Json json, std::string& out) {
  // JSON has no numbers for NaN and the infinities.
  if (const auto text = As<std::string_view>(json)) return ParseScalar(kind, *text, out);
  const auto number = As<double>(json);
  if (!number) return Expected("a number", json);
  if (kind == TypeKind::kF64) {
    Encode(*number, out);
    return {};
  }
  const auto narrow = static_cast<float>(*number);
  if (std::isinf(narrow)) return Expected("a number that fits f32", json);
  Encode(narrow, out);
  return {};
}

// By way of its digits, an integer gets the range check and the message of a command line.
Status EncodeInteger(TypeKind kind, Json json, std::string& out) {
  if (json.is_int64() || json.is_uint64()) return ParseScalar(kind, simdjson::minify(json), out);
  if (const auto text = As<std::string_view>(json); text && IsWideInteger(*text)) {
    return ParseScalar(kind, *text, out);
  }
  const std::optional<double> real = As<double>(json);
  if (real == 0.0) return ParseScalar(kind, "0", out);  // Arithmetic on doubles also gives -0.
  if (!real || std::abs(*real) < 0x1p53) return Expected("an integer", json);
  return Error(StatusCode::kInvalidArgument,
               "the number near {} may have been rounded to a double, as jq 1.6 does; write an "
               "integer beyond 2^53 in double quotes",
               *real);
}

Status EncodeScalar(TypeKind kind, Json json, std::string& out) {
  if (IsStringOrBytes(kind)) return EncodeStringOrBytes(kind, json, out);
  if (IsFloat(kind)) return EncodeFloat(kind, json, out);
  if (kind == TypeKind::kBool) {
    const auto value = As<bool>(json);
    if (!value) return Expected("true or false", json);
    Encode(*value, out);
    return {};
  }
  return EncodeInteger(kind, json, out);
}

Status EncodeNested(const Type& type, Json json, std::string& out);

Status EncodeOptional(const Type& inner, Json json, std::string& out) {
  out += json.is_null() ? detail::kEnd : detail::kMore;
  if (json.is_null()) return {};
  if (inner.kind != TypeKind::kOptional) return EncodeNested(inner, json, out);
  const auto array = As<simdjson::dom::array>(json);
  if (!array || array->size() != 1) return Expected("null or an array of one element", json);
  return EncodeNested(inner, *array->begin(), out);
}

Status EncodeListOrTuple(const Type& type, Json json, std::string& out) {
  const bool is_list = type.kind == TypeKind::kList;
  const auto array = As<simdjson::dom::array>(json);
  if (!array) return Expected("an array", json);
  const auto wrong_length = [&] {
    return Expected(fmt::format("an array of length {}", type.children.size()), json);
  };
  std::size_t index = 0;
  for (const Json element : *array) {
    if (!is_list && index == type.children.size()) return wrong_length();
    if (is_list) out += detail::kMore;
    const Status status = EncodeNested(type.children[is_list ? 0 : index], element, out);
    if (!status.ok()) return status.WithContext(fmt::format("element {}", index));
    ++index;
  }
  if (is_list) out += detail::kEnd;
  return is_list || index == type.children.size() ? Status() : wrong_length();
}

// Puts the members in the order of the struct's fields.
Result<std::vector<std::optional<Json>>> MatchFields(const Type& type,
                                                     simdjson::dom::object object) {
  const std::size_t count = type.names.size();
  std::vector<std::optional<Json>> fields(count);
  std::string scratch;
  std::size_t at = 0;  // Members mostly come in order, so each search starts at the last match.
  for (const auto [key, value] : object) {
    std::size_t tried = 0;
    for (; tried < count && JsonKeyOf(type.names[at], scratch) != key; ++tried)
      at = (at + 1) % count;
    if (tried == count) return Error(StatusCode::kInvalidArgument, "unknown field {}", Quote(key));
    if (fields[at]) return Error(StatusCode::kInvalidArgument, "field {} is repeated", Quote(key));
    fields[at] = value;
  }
  return fields;
}

Status EncodeStruct(const Type& type, Json json, std::string& out) {
  const auto object = As<simdjson::dom::object>(json);
  if (!object) return Expected("an object", json);
  WEIR_ASSIGN_OR_RETURN(const auto fields, MatchFields(type, *object));
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string& name = type.names[i];
    if (!fields[i]) return Error(StatusCode::kInvalidArgument, "field {} is missing", Quote(name));
    const Status status = EncodeNested(type.children[i], *fields[i], out);
    if (!status.ok()) return status.WithContext("field " + Quote(name));
  }
  return {};
}

Status EncodeNested(const Type& type, Json json, std::string& out) {
  switch (type.kind) {
    case TypeKind::kString:
    case TypeKind::kBytes: {
      std::string content;
      WEIR_RETURN_IF_ERROR(EncodeStringOrBytes(type.kind, json, content));
      AppendNestedString(content, out);
      return {};
    }
    case TypeKind::kOptional:
      return EncodeOptional(type.children[0], json, out);
    case TypeKind::kList:
    case TypeKind::kTuple:
      return EncodeListOrTuple(type, json, out);
    case TypeKind::kStruct:
      return EncodeStruct(type, json, out);
    default:
      return EncodeScalar(type.kind, json, out);
  }
}

}  // namespace

Status EncodeFromJson(const Type& type, const Json& json, std::string& out) {
  const std::size_t start = out.size();
  Status status =
      IsScalar(type.kind) ? EncodeScalar(type.kind, json, out) : EncodeNested(type, json, out);
  if (!status.ok()) out.resize(start);
  return status;
}

}  // namespace weir
