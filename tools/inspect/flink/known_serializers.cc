#include "tools/inspect/flink/known_serializers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace weir::flink {
namespace {

using enum Encoding;

// Other packages have classes of the same names that write other bytes.
constexpr std::string_view kFlinkPackage = "org.apache.flink.";
constexpr auto kKnownPackages =
    std::to_array<std::string_view>({"api.common.typeutils.base",
                                     "api.common.typeutils.base.array",
                                     "api.java.typeutils.runtime",
                                     "api.java.typeutils.runtime.kryo",
                                     "runtime.state",
                                     "runtime.state.ttl",
                                     "streaming.api.operators",
                                     "streaming.api.windowing.windows",
                                     "table.runtime.typeutils",
                                     "table.runtime.operators.window",
                                     "table.dataview",
                                     "table.runtime.operators.sink",
                                     "table.runtime.sequencedmultisetstate.linked",
                                     "table.api.typeutils",
                                     "api.scala.typeutils",
                                     "streaming.api.operators.co",
                                     "streaming.api.datastream",
                                     "streaming.runtime.streamrecord",
                                     "formats.avro.typeutils",
                                     "cep.nfa",
                                     "cep.nfa.sharedbuffer"});

struct ScalarSerializer {
  std::string_view name;
  Encoding encoding;
  std::int64_t length = DataType::kVariable;
};

// Their snapshots have no body.
constexpr auto kScalars = std::to_array<ScalarSerializer>({
    {"Boolean", kBoolean, 1},
    {"BooleanValue", kBoolean, 1},
    {"Byte", kInteger, 1},
    {"ByteValue", kInteger, 1},
    {"Short", kInteger, 2},
    {"ShortValue", kInteger, 2},
    {"Int", kInteger, 4},
    {"IntValue", kInteger, 4},
    {"Long", kInteger, 8},
    {"LongValue", kInteger, 8},
    {"Float", kFloat, 4},
    {"FloatValue", kFloat, 4},
    {"Double", kFloat, 8},
    {"DoubleValue", kFloat, 8},
    {"Char", kChar, 2},
    {"CharValue", kChar, 2},
    {"String", kString},
    {"StringValue", kStringValue},
    {"StringData", kUtf8},
    {"BytePrimitiveArray", kBytes},
    {"BigInt", kBigInteger},
    {"BigDec", kBigDecimal},
    {"Date", kEpochMillis, 8},
    {"SqlDate", kEpochMillis, 8},
    {"SqlTime", kEpochMillis, 8},
    {"SqlTimestamp", kSqlTimestamp, 12},
    {"Instant", kInstant, 12},
    {"LocalDate", kLocalDate, 6},
    {"LocalTime", kLocalTime, 7},
    {"LocalDateTime", kLocalDateTime, 13},
    {"Void", kFiller, 1},
    {"VoidNamespace", kFiller, 1},
    {"GlobalWindow", kFiller, 1},
    {"Tuple0", kFiller, 1},
    {"CountWindow", kInteger, 8},
    {"NullValue", kNothing, 0},
    {"Null", kFiller, 1},
    {"Java", kOpaque},
    {"Variant", kVariant},
    {"Bitmap", kBitmap},
    {"SortedLong", kSortedLong, 8},
    {"Unit", kFiller, 1},
    {"Nothing", kOpaque},
});

// Those whose snapshots have a body.
constexpr auto kOthers = std::to_array<std::string_view>({"ArrayData",
                                                          "ArrayList",
                                                          "BinaryRowData",
                                                          "CopyableValue",
                                                          "Enum",
                                                          "External",
                                                          "GenericArray",
                                                          "JavaEither",
                                                          "Kryo",
                                                          "LinkedList",
                                                          "List",
                                                          "Map",
                                                          "MapData",
                                                          "Nullable",
                                                          "Pojo",
                                                          "RawValueData",
                                                          "Row",
                                                          "RowData",
                                                          "Set",
                                                          "SortedMap",
                                                          "TimestampData",
                                                          "Timer",
                                                          "Ttl",
                                                          "TtlAware",
                                                          "Tuple",
                                                          "Value",
                                                          "Avro",
                                                          "BufferEntry",
                                                          "Decimal",
                                                          "ListView",
                                                          "LockableType",
                                                          "MapView",
                                                          "MetaSqnInfo",
                                                          "NFAState",
                                                          "Node",
                                                          "NodeId",
                                                          "NullAwareMap",
                                                          "RowDataKey",
                                                          "RowSqnInfo",
                                                          "ScalaCaseClass",
                                                          "ScalaEither",
                                                          "ScalaEnum",
                                                          "ScalaOption",
                                                          "ScalaTry",
                                                          "SharedBufferEdge",
                                                          "SharedBufferNodeV2",
                                                          "StreamElement",
                                                          "Traversable",
                                                          "Tuple2CaseClass",
                                                          "Union",
                                                          "WindowKey"});

// Classes that hold a snapshot's class and are not named like it.
constexpr auto kOtherOuterClasses =
    std::to_array<std::string_view>({"", "CoGroupedStreams$", "DecimalDataSerializer$",
                                     "IntervalJoinOperator$", "TtlStateFactory$"});

struct NamedFields {
  std::string_view name;
  std::vector<std::string> names;
};

// They write their parts in turn.
const std::array<NamedFields, 4> kNamedFields = {{
    {"MetaSqnInfo", {"high_sqn", "size"}},
    {"RowSqnInfo", {"first_sqn", "last_sqn"}},
    {"Node", {"row", "sqn", "previous_sqn", "next_sqn", "next_sqn_for_record", "timestamp"}},
    {"SharedBufferEdge", {"target", "version"}},
}};

DataType Simple(std::string_view name) { return WithoutBody(name).value_or(DataType()); }
DataType Int() { return Simple("Int"); }
DataType Long() { return Simple("Long"); }

// Its serializer claims no length, even if its fields have one.
DataType Record(std::string title, std::vector<DataType> fields, std::vector<std::string> names) {
  return {kFields, std::move(title), DataType::kVariable, std::move(fields), std::move(names)};
}

DataType Tagged(std::string title, std::vector<DataType> forms) {
  return {kTagged, std::move(title), DataType::kVariable, std::move(forms)};
}

DataType StreamElement(const std::string& title, const DataType& value) {
  return Tagged(title, {Record(title, {Long(), value}, {"timestamp", "value"}),
                        Record(title, {value}, {"value"}), Record(title, {Long()}, {"watermark"}),
                        Record(title, {Long(), Long(), Long(), Int()},
                               {"marked_time", "operator_low", "operator_high", "subtask"}),
                        Record(title, {Int()}, {"watermark_status"}),
                        Record(title, {Simple("Boolean")}, {"backlog"}),
                        Record(title, {Int(), Long()}, {"subpartition", "watermark"})});
}

std::optional<DataType> OfOnePart(std::string_view name, const std::string& title, DataType part) {
  if (name == "List" || name == "ArrayList") return Wrap(kList, title, std::move(part));
  if (name == "Set") return Wrap(kList, title, Nullable(std::move(part)));
  if (name == "GenericArray" || name == "Traversable") {
    return Wrap(kList, title, Nullable(std::move(part), kNullIfClear));
  }
  if (name == "ScalaOption") return Wrap(kNullIfClear, title, Present(std::move(part)));
  if (name == "RawValueData") return Wrap(kSqlRaw, title, Present(std::move(part)));
  if (name == "ListView" || name == "MapView") return part;
  if (name == "WindowKey") return Record(title, {Long(), std::move(part)}, {"window", "key"});
  if (name == "StreamElement") return StreamElement(title, part);
  if (name == "BufferEntry") {
    return Record(title, {Simple("Boolean"), std::move(part)}, {"joined", "element"});
  }
  if (name == "LockableType" || name == "SharedBufferNodeV2") {
    DataType locked = Record(title, {Int(), std::move(part)}, {"references", "element"});
    return name == "LockableType" ? locked : Wrap(kList, title, std::move(locked));
  }
  if (name == "NodeId") {
    return Nullable(Record("NodeId", {std::move(part), Simple("String")}, {"event", "page"}),
                    kNullIfClear);
  }
  return std::nullopt;
}

std::optional<DataType> OfTwoParts(std::string_view name, const std::string& title,
                                   std::vector<DataType> parts) {
  if (name == "Ttl") {
    std::string of_value = "Ttl<" + parts[1].name + ">";
    return Fields(std::move(of_value), std::move(parts), {"ttl_timestamp", "value"});
  }
  if (name == "Map" || name == "SortedMap" || name == "NullAwareMap") {
    if (name == "NullAwareMap") parts[0] = Nullable(std::move(parts[0]));
    parts[1] = Nullable(std::move(parts[1]));
    return Wrap(kList, title, Fields("", std::move(parts)));
  }
  if (name == "JavaEither" || name == "ScalaEither") {
    return DataType{kEither, title, DataType::kVariable, std::move(parts), {"left", "right"}};
  }
  if (name == "ScalaTry") {
    return DataType{kEither, title, DataType::kVariable, std::move(parts), {"success", "failure"}};
  }
  if (name == "Union") {
    return Tagged(title, {Record(title, {}, {}), Record(title, {std::move(parts[0])}, {"left"}),
                          Record(title, {std::move(parts[1])}, {"right"})});
  }
  return std::nullopt;
}

}  // namespace

DataType Wrap(Encoding encoding, std::string name, DataType child) {
  DataType type{.encoding = encoding, .name = std::move(name)};
  type.children.push_back(std::move(child));
  return type;
}

DataType Nullable(DataType type, Encoding encoding) {
  std::string name = type.name;
  return Wrap(encoding, std::move(name), std::move(type));
}

DataType Fields(std::string name, std::vector<DataType> fields, std::vector<std::string> names) {
  std::int64_t length = 0;
  for (const DataType& field : fields) {
    length = length < 0 || field.length <= 0 ? DataType::kVariable : length + field.length;
  }
  return {kFields, std::move(name), length, std::move(fields), std::move(names)};
}

std::string Generic(std::string_view name, const std::vector<DataType>& arguments) {
  std::string text(name);
  for (const DataType& argument : arguments) {
    text += (text.size() == name.size() ? '<' : ',') + argument.name;
  }
  return arguments.empty() ? text : text + '>';
}

DataType Present(DataType type) {
  const Encoding encoding = type.encoding;
  if (encoding != kFiller && encoding != kNullIfSet && encoding != kNullIfClear) return type;
  std::string name = type.name;
  return Wrap(kFields, std::move(name), std::move(type));
}

std::string_view ShortName(std::string_view class_name) {
  constexpr std::string_view kSuffix = "SerializerSnapshot";
  if (class_name == "org.apache.flink.cep.nfa.sharedbuffer.SharedBufferNodeSerializerSnapshotV2") {
    return "SharedBufferNodeV2";
  }
  if (!class_name.starts_with(kFlinkPackage) || !class_name.ends_with(kSuffix)) return {};
  class_name.remove_prefix(kFlinkPackage.size());
  class_name.remove_suffix(kSuffix.size());
  const std::string_view package = class_name.substr(0, class_name.rfind('.'));
  if (std::ranges::count(kKnownPackages, package) == 0) return {};
  return class_name.substr(class_name.find_last_of(".$") + 1);
}

std::optional<DataType> WithoutBody(std::string_view name) {
  if (const auto* scalar = std::ranges::find(kScalars, name, &ScalarSerializer::name);
      scalar != kScalars.end()) {
    return DataType{scalar->encoding, std::string(name), scalar->length};
  }
  if (name == "TimeWindow") {
    return Fields("TimeWindow", {Long(), Long()}, {"start", "end"});
  }
  if (name == "EventId") return Fields("EventId", {Int(), Long()}, {"id", "timestamp"});
  if (name == "DeweyNumber") return Wrap(kList, "DeweyNumber", Int());
  for (const std::string_view element :
       {"Boolean", "Short", "Int", "Long", "Float", "Double", "Char", "String"}) {
    if (name == fmt::format("{}{}Array", element, element == "String" ? "" : "Primitive")) {
      return Wrap(kList, std::string(name), *WithoutBody(element));
    }
  }
  return std::nullopt;
}

bool IsKnownClass(std::string_view class_name) {
  const std::string name(ShortName(class_name));
  if (name.empty()) return false;
  std::string_view outer = class_name.substr(class_name.rfind('.') + 1);
  outer = outer.substr(0, outer.rfind('$') + 1);
  const bool has_body = std::ranges::count(kOthers, name) > 0;
  return (std::ranges::count(kOtherOuterClasses, outer) > 0 || outer == name + "Serializer$" ||
          outer == name + "$Serializer$" || outer == name + '$' + name + "Serializer$") &&
         (has_body || WithoutBody(name));
}

// With a wrong length, a name takes in the zeros of the version that follows, or leaves its last
// letters there.
bool IsDamagedName(std::string class_name, std::uint32_t version) {
  constexpr std::size_t kLongestKnown = 160;
  const bool is_flinks = kFlinkPackage.starts_with(class_name.substr(0, kFlinkPackage.size()));
  if (class_name.find('\0') != std::string::npos || (is_flinks && version > UINT16_MAX))
    return true;
  if (class_name.size() > kLongestKnown || IsKnownClass(class_name)) return false;
  for (char& letter : class_name) {
    const char original = letter;
    for (int bit = 0; bit < 7; ++bit) {
      letter = static_cast<char>(original ^ 1 << bit);
      if (IsKnownClass(class_name)) return true;
    }
    letter = original;
  }
  return false;
}

DataType Compose(std::string_view name, std::vector<DataType> parts) {
  const std::string title = Generic(name, parts);
  if (name == "Tuple" || name == "Timer") return Fields(title, std::move(parts));
  for (const NamedFields& known : kNamedFields) {
    if (known.name == name && known.names.size() == parts.size()) {
      return Fields(title, std::move(parts), known.names);
    }
  }
  std::optional<DataType> type;
  if (parts.size() == 1) type = OfOnePart(name, title, std::move(parts[0]));
  if (parts.size() == 2) type = OfTwoParts(name, title, std::move(parts));
  return type ? *std::move(type) : DataType{kOpaque, title};
}

DataType NfaState(const std::vector<DataType>& parts, bool has_previous_timestamp) {
  if (parts.size() != 3) return {kOpaque, "NFAState"};
  DataType match =
      Fields("", {Simple("String"), parts[1], parts[0], Long(), Nullable(parts[2], kNullIfClear)},
             {"state", "node", "version", "start_timestamp", "start_event"});
  if (has_previous_timestamp) {
    match.children.insert(match.children.end() - 1, Long());
    match.names.insert(match.names.end() - 1, "previous_timestamp");
  }
  const DataType matches = Wrap(kList, "", std::move(match));
  return Fields("NFAState", {matches, matches}, {"partial_matches", "completed_matches"});
}

}  // namespace weir::flink
