#include "tools/inspect/query/json_form.h"

#include <simdjson.h>

#include <array>

#include "base/error.h"
#include "serializers/json_integer.h"
#include "serializers/scalar_text.h"
#include "tools/inspect/query/query.h"
#include "weir/serializer.h"

namespace weir::query {
namespace {

void AppendRaw(std::string_view bytes, std::string& out) {
  out += R"({"raw_hex":")";
  AppendHex(bytes, out);
  out += "\"}";
}

}  // namespace

EntryKind EntryKindOf(StateKind kind) {
  using enum EntryKind;
  static constexpr std::array<EntryKind, 10> kKinds = {
      kValue, kList, kMap, kReducing, kAggregating, kTimer, kTimer, kSplit, kUnion, kBroadcast};
  return kKinds.at(static_cast<std::size_t>(kind));
}

Result<std::int64_t> TimeFromJson(const Json& json, std::string_view member) {
  std::string encoded;
  const Status status = EncodeFromJson({TypeKind::kI64}, json, encoded);
  if (!status.ok()) return status.WithContext(member);
  return LoadTime(encoded.data());
}

JsonForm::JsonForm(const Schema& schema) {
  if (Result<Type> type = ParseType(schema.type); type.ok()) type_ = *std::move(type);
}

void JsonForm::Append(std::string_view encoded, std::string& out) const {
  if (!AppendAsJson(type_, encoded, out).ok()) AppendRaw(encoded, out);
}

Status JsonForm::Encode(const Json& json, std::string& out) const {
  Status status = EncodeFromJson(type_, json, out);
  std::string_view hex;
  if (status.ok() || json["raw_hex"].get(hex) != simdjson::SUCCESS ||
      json.get_object().value_unsafe().size() != 1) {
    return status;
  }
  return ParseScalar(TypeKind::kBytes, hex, out);
}

void JsonForm::AppendNamespace(std::string_view encoded, std::string& out) const {
  if (encoded.empty()) {
    out += "null";
  } else if (type_.kind == TypeKind::kOptional && encoded.front() == '\0') {
    AppendRaw(encoded, out);  // As null, it would be taken for the empty namespace.
  } else {
    Append(encoded, out);
  }
}

Status JsonForm::EncodeNamespace(const Json& json, std::string& out) const {
  return json.is_null() ? Status() : Encode(json, out);
}

void JsonForm::AppendValue(std::string_view encoded, std::optional<std::int64_t> stamp,
                           std::string& out) const {
  if (stamp) out.append(R"({"ttl_timestamp":)").append(JsonInteger(*stamp)).append(R"(,"value":)");
  Append(encoded, out);
  if (stamp) out += '}';
}

Result<std::int64_t> JsonForm::EncodeValue(const Json& json, bool stamped, std::string& out) const {
  if (!stamped) {
    WEIR_RETURN_IF_ERROR(Encode(json, out));
    return 0;
  }
  Json stamp;
  Json value;
  if (json["ttl_timestamp"].get(stamp) != simdjson::SUCCESS ||
      json["value"].get(value) != simdjson::SUCCESS ||
      json.get_object().value_unsafe().size() != 2) {
    return Error(StatusCode::kInvalidArgument,
                 R"(the state has a TTL, so expected {{"ttl_timestamp":N,"value":...}}, not {})",
                 Quote(simdjson::minify(json)));
  }
  WEIR_RETURN_IF_ERROR(Encode(value, out));
  return TimeFromJson(stamp, "ttl_timestamp");
}

Result<std::string> JsonForm::EncodeText(std::string_view text) const {
  std::string encoded;
  simdjson::dom::parser parser;
  Json json;
  Status as_json = {StatusCode::kInvalidArgument, "expected JSON, as in a dump"};
  if (parser.parse(text.data(), text.size()).get(json) == simdjson::SUCCESS) {
    as_json = Encode(json, encoded);
    if (as_json.ok()) return encoded;
    if (!IsScalar(type_.kind) && (json.is_array() || json.is_object())) return as_json;
  }
  encoded.clear();
  if (IsScalar(type_.kind)) {
    WEIR_RETURN_IF_ERROR(ParseScalar(type_.kind, text, encoded));
  } else if (type_.kind == TypeKind::kTuple || type_.kind == TypeKind::kStruct) {
    WEIR_RETURN_IF_ERROR(EncodeFields(text, encoded));
  } else {
    return as_json;
  }
  return encoded;
}

Status JsonForm::EncodeFields(std::string_view text, std::string& out) const {
  WEIR_ASSIGN_OR_RETURN(std::vector<std::string> fields, SplitValues(text));
  if (type_.children.size() == 1 && fields.size() > 1) fields = {std::string(text)};
  if (fields.size() != type_.children.size()) {
    return Error(StatusCode::kInvalidArgument, "{} has {} fields, but {} has {}", PrintType(type_),
                 type_.children.size(), Quote(text), fields.size());
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const TypeKind kind = type_.children[i].kind;
    if (!IsScalar(kind)) {
      return Error(StatusCode::kInvalidArgument, "write a {} as JSON, as in a dump",
                   PrintType(type_));
    }
    std::string field;
    WEIR_RETURN_IF_ERROR(ParseScalar(kind, fields[i], field));
    IsFixed(kind) ? void(out += field) : AppendNestedString(field, out);
  }
  return {};
}

}  // namespace weir::query
