#include "tools/inspect/flink/data_type.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/error.h"
#include "tools/inspect/flink/java_object.h"

namespace weir::flink {
namespace {

using enum Encoding;

constexpr int kMaxDepth = 64;
constexpr std::uint32_t kCompositeMagic = 911108;
constexpr std::uint32_t kNestedMagic = 1333245;
constexpr std::uint32_t kNestedVersion = 1;
constexpr std::uint64_t kOptionalMapMagic = 5440760593776;

// Other packages have classes of the same names that write other bytes.
constexpr std::string_view kFlinkPackage = "org.apache.flink.";
constexpr auto kKnownPackages = std::to_array<std::string_view>(
    {"api.common.typeutils.base", "api.common.typeutils.base.array", "api.java.typeutils.runtime",
     "api.java.typeutils.runtime.kryo", "runtime.state", "runtime.state.ttl",
     "streaming.api.operators", "streaming.api.windowing.windows", "table.runtime.typeutils",
     "table.runtime.operators.window", "table.dataview"});

struct Scalar {
  std::string_view name;
  Encoding encoding;
  std::int64_t length = DataType::kVariable;
};

// Their snapshots have no body.
constexpr auto kScalars = std::to_array<Scalar>({
    {"Boolean", kBoolean, 1},     {"BooleanValue", kBoolean, 1},
    {"Byte", kInteger, 1},        {"ByteValue", kInteger, 1},
    {"Short", kInteger, 2},       {"ShortValue", kInteger, 2},
    {"Int", kInteger, 4},         {"IntValue", kInteger, 4},
    {"Long", kInteger, 8},        {"LongValue", kInteger, 8},
    {"Float", kFloat, 4},         {"FloatValue", kFloat, 4},
    {"Double", kFloat, 8},        {"DoubleValue", kFloat, 8},
    {"Char", kChar, 2},           {"CharValue", kChar, 2},
    {"String", kString},          {"StringValue", kStringValue},
    {"StringData", kUtf8},        {"BytePrimitiveArray", kBytes},
    {"BigInt", kBigInteger},      {"BigDec", kBigDecimal},
    {"Date", kEpochMillis, 8},    {"SqlDate", kEpochMillis, 8},
    {"SqlTime", kEpochMillis, 8}, {"SqlTimestamp", kSqlTimestamp, 12},
    {"Instant", kInstant, 12},    {"LocalDate", kLocalDate, 6},
    {"LocalTime", kLocalTime, 7}, {"LocalDateTime", kLocalDateTime, 13},
    {"Void", kFiller, 1},         {"VoidNamespace", kFiller, 1},
    {"GlobalWindow", kFiller, 1}, {"Tuple0", kFiller, 1},
    {"CountWindow", kInteger, 8}, {"NullValue", kNothing, 0},
    {"Null", kFiller, 1},         {"Java", kOpaque},
    {"Variant", kOpaque},
});

// Those whose snapshots have a body.
constexpr auto kOthers = std::to_array<std::string_view>(
    {"ArrayData",    "ArrayList",  "BinaryRowData", "CopyableValue", "Enum", "External",
     "GenericArray", "JavaEither", "Kryo",          "LinkedList",    "List", "Map",
     "MapData",      "Nullable",   "Pojo",          "RawValueData",  "Row",  "RowData",
     "Set",          "SortedMap",  "TimestampData", "Timer",         "Ttl",  "TtlAware",
     "Tuple",        "Value"});

// "Long" for Flink's own LongSerializer$LongSerializerSnapshot. Empty for a class from elsewhere.
std::string_view ShortName(std::string_view class_name) {
  constexpr std::string_view kSuffix = "SerializerSnapshot";
  if (!class_name.starts_with(kFlinkPackage) || !class_name.ends_with(kSuffix)) return {};
  class_name.remove_prefix(kFlinkPackage.size());
  class_name.remove_suffix(kSuffix.size());
  const std::string_view package = class_name.substr(0, class_name.rfind('.'));
  if (std::ranges::count(kKnownPackages, package) == 0) return {};
  return class_name.substr(class_name.find_last_of(".$") + 1);
}

DataType Wrap(Encoding encoding, std::string name, DataType child) {
  DataType type{.encoding = encoding, .name = std::move(name)};
  type.children.push_back(std::move(child));
  return type;
}

DataType Nullable(DataType type, Encoding encoding = kNullIfSet) {
  std::string name = type.name;
  return Wrap(encoding, std::move(name), std::move(type));
}

DataType Fields(std::string name, std::vector<DataType> fields,
                std::vector<std::string> names = {}) {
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

std::optional<DataType> WithoutBody(std::string_view name) {
  if (const auto* scalar = std::ranges::find(kScalars, name, &Scalar::name);
      scalar != kScalars.end()) {
    return DataType{scalar->encoding, std::string(name), scalar->length};
  }
  if (name == "TimeWindow") {
    return Fields("TimeWindow", {*WithoutBody("Long"), *WithoutBody("Long")}, {"start", "end"});
  }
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
  return (outer.empty() || outer == name + "Serializer$" || outer == name + "$Serializer$" ||
          outer == "TtlStateFactory$") &&
         (has_body || WithoutBody(name));
}

// No checksum covers these names, and a damaged one must not pass for a class of the job's. With a
// wrong length it takes in the zeros of the version that follows, or leaves its last letters there.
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

// A composite whose snapshot holds nothing that matters but those of its parts.
DataType Compose(std::string_view name, std::vector<DataType> parts) {
  std::string title = Generic(name, parts);
  if (name == "Tuple" || name == "Timer") return Fields(std::move(title), std::move(parts));
  if (parts.size() == 1) {
    DataType& part = parts[0];
    if (name == "List" || name == "ArrayList") return Wrap(kList, title, std::move(part));
    if (name == "Set") return Wrap(kList, title, Nullable(std::move(part)));
    if (name == "GenericArray") return Wrap(kList, title, Nullable(std::move(part), kNullIfClear));
    if (name == "RawValueData") return {kBytes, title};
    if (name == "External") return std::move(part);
  }
  if (parts.size() == 2) {
    if (name == "Ttl") {
      title = "Ttl<" + parts[1].name + ">";
      return Fields(std::move(title), std::move(parts), {"ttl_timestamp", "value"});
    }
    if (name == "Map") {
      parts[1] = Nullable(std::move(parts[1]));
      return Wrap(kList, title, Fields("", std::move(parts)));
    }
    if (name == "JavaEither") {
      return {kEither, title, DataType::kVariable, std::move(parts), {"left", "right"}};
    }
  }
  return {kOpaque, title};
}

class SnapshotReader {
 public:
  SnapshotReader(Input& in, int depth) : in_(in), depth_(depth) {}

  DataType Read() {
    in_.Expect(depth_ < kMaxDepth, "serializers nest too deep");
    class_name_ = in_.Text();
    const std::uint32_t version = in_.Count();
    if (IsDamagedName(class_name_, version)) {
      in_.Expect(false, "no serializer is called " + Quote(class_name_));
    }
    if (!in_.ok()) return {};
    const std::string_view name = ShortName(class_name_);
    if (std::optional<DataType> type = WithoutBody(name)) {
      if (version == 2) in_.Text();  // The serializer's class.
      if (version < 2 || version > 3) FailAsUnknown();
      return *std::move(type);
    }
    if (name == "Enum") return Enum();
    if (name == "Pojo") return Pojo();
    if (name == "Kryo") return Kryo();
    if (name == "Value" || name == "CopyableValue") return {kOpaque, in_.Text()};
    if (name == "TtlAware") {
      in_.Flag();
      return SnapshotReader(in_, depth_ + 1).Read();
    }
    if (std::optional<DataType> type = SqlType(name)) return *std::move(type);
    return Composite(name);
  }

 private:
  void FailAsUnknown() {
    if (!IsKnownClass(class_name_)) return in_.StopAtUnknownClass(class_name_);
    in_.Fail(Error(StatusCode::kIncompatible,
                   "the serializer {} has an unknown form, which hides the rest of the header",
                   Quote(class_name_)));
  }

  void ExpectMagic(std::uint32_t magic) {
    if (in_.remaining() < sizeof magic || in_.Number<std::uint32_t>() != magic) FailAsUnknown();
  }

  std::vector<DataType> Nested() {
    ExpectMagic(kNestedMagic);
    if (in_.Count() != kNestedVersion) FailAsUnknown();
    std::vector<DataType> parts;
    for (auto left = in_.ListSize(); left > 0 && in_.ok(); --left) {
      parts.push_back(SnapshotReader(in_, depth_ + 1).Read());
    }
    return parts;
  }

  // The two magic numbers show where an unknown composite ends, if there is nothing between them.
  DataType Composite(std::string_view name) {
    ExpectMagic(kCompositeMagic);
    const std::uint32_t version = in_.Count();
    if (name == "Tuple" || name == "GenericArray") in_.Text();  // A Java class.
    if (name == "External") SkipJavaObject(in_);
    if (name == "External" || (name == "LinkedList" && version > 2)) in_.Flag();
    const bool row_has_kind = name == "Row" && (version > 3 ? in_.Flag() : version == 3);
    const std::uint32_t padding = name == "Nullable" ? in_.Count() : 0;

    std::vector<DataType> parts = Nested();
    if (row_has_kind) return {kRow, Generic(name, parts), DataType::kVariable, std::move(parts)};
    if (name == "Nullable" && parts.size() == 1) {
      DataType type = Nullable(std::move(parts[0]));
      if (padding > 0) type.length = std::int64_t{1} + padding;
      return type;
    }
    if (name.empty()) return {kOpaque, Generic(class_name_, parts)};
    return Compose(name, std::move(parts));
  }

  std::optional<DataType> SqlType(std::string_view name) {
    const auto skip_objects = [&](std::uint32_t count) {
      for (; count > 0 && in_.ok(); --count) SkipJavaObject(in_);
    };
    if (name == "RowData" || name == "SortedMap") {
      skip_objects(name == "RowData" ? in_.Count() : 1);
      return DataType{name == "RowData" ? kBytes : kOpaque, Generic(name, Nested())};
    }
    if (name == "ArrayData" || name == "MapData") {
      skip_objects(name == "ArrayData" ? 2 : 4);
      return DataType{kBytes, std::string(name)};
    }
    if (name == "BinaryRowData" || name == "TimestampData" || name == "Decimal") {
      in_.Skip((name == "Decimal" ? 2 : 1) * sizeof(std::int32_t));  // Arity, precision or scale.
      return DataType{name == "BinaryRowData" ? kBytes : kOpaque, std::string(name)};
    }
    return std::nullopt;
  }

  DataType Enum() {
    DataType type{kEnum, in_.Text(), sizeof(std::int32_t)};
    for (auto left = in_.ListSize(); left > 0 && in_.ok(); --left) type.names.push_back(in_.Text());
    return type;
  }

  // Calls visit(name, value) for each entry. A value that Flink could not write is empty.
  void OptionalMap(auto visit) {
    in_.Expect(in_.Number<std::uint64_t>() == kOptionalMapMagic, "expected a map of classes");
    for (auto left = in_.ListSize(); left > 0 && in_.ok(); --left) {
      std::string name = in_.Text();
      if (in_.Flag()) in_.Skip(in_.Count());
      std::string value;
      if (in_.Flag()) in_.Read(in_.Count(), value);
      visit(std::move(name), std::move(value));
    }
  }

  void SkipOptionalMaps(int count) {
    while (count-- > 0) OptionalMap([](const std::string&, const std::string&) {});
  }

  DataType Kryo() {
    DataType type{kOpaque, "Kryo<" + in_.Text() + ">"};
    SkipOptionalMaps(3);
    return type;
  }

  DataType Pojo() {
    DataType type{kPojo, in_.Text()};
    OptionalMap([&](std::string name, std::string snapshot) {
      // This snapshot has a length, so an unknown one hides nothing else.
      const bool absent = snapshot.empty();
      Input field_in(std::move(snapshot), "the serializer of field " + name);
      DataType field = SnapshotReader(field_in, depth_ + 1).Read();
      if (!absent && field_in.status().code() == StatusCode::kCorruption) {
        in_.Expect(false, field_in.status().message());
      }
      type.children.push_back(
          Nullable(field_in.ok() ? std::move(field) : DataType{kOpaque, field_in.unknown_class()}));
      type.names.push_back(std::move(name));
    });
    SkipOptionalMaps(2);  // Subclasses.
    return type;
  }

  Input& in_;
  int depth_;
  std::string class_name_;
};

}  // namespace

DataType ReadSerializerSnapshot(Input& in) { return SnapshotReader(in, 0).Read(); }

}  // namespace weir::flink
