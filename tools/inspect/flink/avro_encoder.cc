#include "base/coding.h"
#include "base/error.h"
#include "tools/inspect/flink/avro_schema.h"
#include "tools/inspect/flink/value_encoder.h"

namespace weir::flink {
namespace {

using enum AvroNode::Kind;

Status Write(const AvroNode& node, Json json, std::string& out);

Status WriteAs(Encoding encoding, const DataType& type, Json json, std::string& out) {
  return EncodeValue({.encoding = encoding, .length = type.length, .names = type.names}, json, out);
}

Status WriteTime(Clock clock, std::int64_t length, Json json, std::string& out) {
  WEIR_ASSIGN_OR_RETURN(const std::int64_t ticks, TicksOf(json, clock, length));
  std::string bytes;
  AppendBigEndian(static_cast<std::uint64_t>(ticks), bytes);
  out += bytes.substr(bytes.size() - length);
  return {};
}

Status WriteBytes(const DataType& type, Json json, std::string& out) {
  const bool is_decimal = type.precision > 0 && !IsHex(json);
  WEIR_ASSIGN_OR_RETURN(
      const std::string bytes,
      is_decimal ? UnscaledBytesOf(json, type.precision, type.scale) : BytesOf(json));
  const std::int64_t missing = type.length - std::ssize(bytes);
  if (type.length < 0) {
    AppendBigEndian(static_cast<std::uint32_t>(bytes.size()), out);
  } else if (is_decimal && missing > 0 && type.length <= std::int64_t{kMaxBigNumberBytes}) {
    out.append(missing, (bytes[0] & 0x80) != 0 ? '\xFF' : '\0');
  } else if (missing != 0) {
    return Expected(fmt::format("{} bytes", type.length), json);
  }
  out += bytes;
  return {};
}

Status WriteUnion(const AvroNode& node, Json json, std::string& out) {
  for (std::size_t i = 0; i < node.parts.size(); ++i) {
    const AvroNode& branch = *node.parts[i];
    if (json.is_null() != (branch.kind == kNull)) continue;
    Json content = json;
    if (!json.is_null() && !node.IsOptional()) {
      const auto named = MembersOf(json, {&node.type.names[i], 1});
      if (!named.ok()) continue;
      content = named->front();
    }
    AppendBigEndian(static_cast<std::uint32_t>(i), out);
    return Write(branch, content, out);
  }
  return Expected(R"(a branch of the union, as in {"int":1})", json);
}

Status WriteRecord(const AvroNode& node, Json json, std::string& out) {
  const std::vector<std::string>& names = node.type.names;
  WEIR_ASSIGN_OR_RETURN(const std::vector<Json> members, MembersOf(json, names));
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Status status = Write(*node.parts[i], members[i], out);
    if (!status.ok()) return status.WithContext("field " + Quote(names[i]));
  }
  return {};
}

Status WriteBlock(const AvroNode& node, Json json, std::string& out) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Json> elements, ElementsOf(json));
  if (!elements.empty()) AppendVarint(elements.size(), out);
  WEIR_RETURN_IF_ERROR(ForEachElement(elements, [&](std::size_t, Json element) -> Status {
    if (node.kind == kArray) return Write(*node.parts[0], element, out);
    WEIR_ASSIGN_OR_RETURN(const std::vector<Json> pair, ElementsOf(element, 2));
    WEIR_RETURN_IF_ERROR(WriteAs(Encoding::kUtf8, node.type, pair[0], out));
    return Write(*node.parts[0], pair[1], out);
  }));
  AppendVarint(0, out);
  return {};
}

Status Write(const AvroNode& node, Json json, std::string& out) {
  const DataType& type = node.type;
  switch (node.kind) {
    case kBoolean:
      return WriteAs(Encoding::kBoolean, type, json, out);
    case kInteger:
      if (node.clock) return WriteTime(*node.clock, type.length, json, out);
      return WriteAs(Encoding::kInteger, type, json, out);
    case kFloat:
      return WriteAs(Encoding::kFloat, type, json, out);
    case kString:
      return WriteAs(Encoding::kUtf8, type, json, out);
    case kBytes:
      return WriteBytes(type, json, out);
    case kEnum:
      return WriteAs(Encoding::kEnum, type, json, out);
    case kUnion:
      return WriteUnion(node, json, out);
    case kRecord:
      return WriteRecord(node, json, out);
    case kArray:
    case kMap:
      return WriteBlock(node, json, out);
    default:
      return json.is_null() ? Status() : Expected("null", json);
  }
}

}  // namespace

Status EncodeAvro(const AvroSchema& schema, Json json, std::string& out) {
  std::string bytes;
  if (Status status = Write(schema.nodes.front(), json, bytes); !status.ok()) {
    if (!IsHex(json)) return status;
    WEIR_ASSIGN_OR_RETURN(bytes, BytesOf(json));  // It was too large to decode.
  }
  out += bytes;
  return {};
}

}  // namespace weir::flink
