#include "tools/inspect/flink/data_type.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "tools/inspect/flink/avro_values.h"
#include "tools/inspect/flink/java_object.h"
#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/flink/known_serializers.h"
#include "tools/inspect/flink/sql_types.h"

namespace weir::flink {
namespace {

using enum Encoding;

constexpr int kMaxTypeDepth = 64;
constexpr std::uint32_t kCompositeMagic = 911108;
constexpr std::uint32_t kNestedMagic = 1333245;
constexpr std::uint32_t kNestedVersion = 1;
constexpr std::uint64_t kOptionalMapMagic = 5440760593776;

class SnapshotReader {
 public:
  SnapshotReader(Input& in, int depth, SqlTypes& sql) : in_(in), depth_(depth), sql_(sql) {}

  DataType Read() {
    in_.Expect(depth_ < kMaxTypeDepth, "serializers nest too deep");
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
    if (name == "ScalaEnum") return ScalaEnum();
    if (name == "Avro") return Avro(version);
    if (name == "TtlAware") {
      in_.Flag();
      return Part(in_);
    }
    if (name == "RowDataKey") {
      in_.Skip(in_.Count());  // The code that compares rows,
      in_.Skip(in_.Count());  // and that which hashes them.
      return Part(in_);
    }
    if (std::optional<DataType> type = SqlType(name)) return *std::move(type);
    return Composite(name);
  }

 private:
  DataType Part(Input& in) const { return SnapshotReader(in, depth_ + 1, sql_).Read(); }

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
      parts.push_back(Part(in_));
    }
    return parts;
  }

  // The two magic numbers show where an unknown composite ends, if there is nothing between them.
  DataType Composite(std::string_view name) {
    ExpectMagic(kCompositeMagic);
    const std::uint32_t version = in_.Count();
    const bool is_case_class = name == "ScalaCaseClass" || name == "Tuple2CaseClass";
    // A class, or Scala code.
    const bool has_text =
        is_case_class || name == "Tuple" || name == "GenericArray" || name == "Traversable";
    const std::string text = has_text ? in_.Text() : "";
    if (name == "External") return External();
    const bool has_mask = name == "LinkedList" && (version > 2 ? in_.Flag() : version == 2);
    const bool has_previous_timestamp = name == "NFAState" && version > 1 && in_.Flag();
    const bool row_has_kind = name == "Row" && (version > 3 ? in_.Flag() : version == 3);
    const std::uint32_t padding = name == "Nullable" ? in_.ListSize() : 0;

    // These hold two copies of their parts, so few may lie within each other.
    if (name == "StreamElement" || name == "NFAState") depth_ += kMaxTypeDepth / 4;
    std::vector<DataType> parts = Nested();
    if (row_has_kind) return {kRow, Generic(name, parts), DataType::kVariable, std::move(parts)};
    if (name == "Nullable" && parts.size() == 1) {
      DataType type = Nullable(std::move(parts[0]));
      if (padding > 0) type.length = std::int64_t{1} + padding;
      return type;
    }
    if (name == "LinkedList" && parts.size() == 1) {
      return {has_mask ? kMaskedList : kList, Generic(name, parts), DataType::kVariable,
              std::move(parts)};
    }
    if (name == "NFAState") return NfaState(parts, has_previous_timestamp);
    if (is_case_class) {
      std::string title = Generic(text, parts);
      return Fields(std::move(title), std::move(parts));
    }
    if (name.empty()) return {kOpaque, Generic(class_name_, parts)};
    return Compose(name, std::move(parts));
  }

  // The type that the job declared has the names of the fields, which the serializer's lacks.
  DataType External() {
    JavaHeap heap;
    const JavaObject& declared = heap.Read(in_)["logicalType"];
    in_.Flag();
    std::vector<DataType> parts = Nested();
    if (parts.size() != 1) return Compose("External", std::move(parts));
    return sql_.Refine(std::move(parts[0]), declared);
  }

  std::optional<DataType> SqlType(std::string_view name) {
    JavaHeap heap;
    const auto read_objects = [&](std::uint32_t count) {
      SqlTypes::Objects objects;
      while (objects.size() < count && in_.ok()) objects.push_back(&heap.Read(in_));
      return objects;
    };
    if (name == "RowData") {
      const SqlTypes::Objects types = read_objects(in_.ListSize());
      return sql_.Row(types, Nested());
    }
    if (name == "ArrayData" || name == "MapData") {
      const std::uint32_t count = name == "ArrayData" ? 1 : 2;
      const SqlTypes::Objects types = read_objects(count);
      read_objects(count);  // Their serializers.
      return in_.ok() ? sql_.Collection(types) : DataType();
    }
    if (name == "SortedMap") {
      read_objects(1);  // The comparator.
      return Compose(name, Nested());
    }
    if (name == "BinaryRowData") {
      in_.Count();  // The number of fields.
      return DataType{.encoding = kSqlRow, .name = std::string(name), .untyped = true};
    }
    if (name != "TimestampData" && name != "Decimal") return std::nullopt;
    const auto precision = in_.Number<std::int32_t>();
    return name == "Decimal" ? SqlDecimal(precision, in_.Number<std::int32_t>())
                             : SqlTimestamp(precision, kSqlDateTime);
  }

  DataType Avro(std::uint32_t version) {
    if (version > 3) FailAsUnknown();
    if (version > 1) version == 2 ? in_.Text() : LongText();  // A Java class.
    return AvroType(version <= 2 ? in_.Text() : LongText());
  }

  // As StringValue writes it.
  std::string LongText() {
    const auto varint = [&] {
      std::uint32_t number = 0;
      for (int shift = 0; shift < 32; shift += 7) {
        const auto byte = in_.Number<std::uint8_t>();
        number |= (byte & 0x7FU) << shift;
        if (byte < 0x80) break;
      }
      return number;
    };
    std::u16string units;
    for (auto left = varint(); left > 1 && in_.ok(); --left)
      units += static_cast<char16_t>(varint());
    return FromUtf16(units);
  }

  // Its constants have numbers of their own choice.
  DataType ScalaEnum() {
    DataType type{kEnum, in_.Text(), sizeof(std::int32_t)};
    for (auto left = in_.ListSize(); left > 0 && in_.ok(); --left) {
      type.names.push_back(in_.Text());
      if (in_.Number<std::uint32_t>() + 1 != type.names.size()) type.encoding = kInteger;
    }
    if (type.encoding == kInteger) type.names.clear();
    return type;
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

  DataType Kryo() {
    DataType type{kOpaque, "Kryo<" + in_.Text() + ">"};
    for (int i = 0; i < 3; ++i) OptionalMap([](const std::string&, const std::string&) {});
    return type;
  }

  // This snapshot has a length, so an unknown one hides nothing else.
  DataType Framed(const std::string& of, std::string snapshot) {
    const bool absent = snapshot.empty();
    Input in(std::move(snapshot), "the serializer of " + of);
    DataType type = Part(in);
    if (!absent && in.status().code() == StatusCode::kCorruption) {
      in_.Expect(false, in.status().message());
    }
    return in.ok() ? std::move(type) : DataType{kOpaque, in.unknown_class()};
  }

  DataType Pojo() {
    DataType type{kPojo, in_.Text()};
    OptionalMap([&](std::string name, std::string snapshot) {
      type.children.push_back(Nullable(Framed("field " + name, std::move(snapshot))));
      type.names.push_back(std::move(name));
    });
    const auto add_subclass = [&](const std::string& name, std::string snapshot) {
      type.subclasses.push_back(Framed(name, std::move(snapshot)));
    };
    OptionalMap(add_subclass);
    type.registered_subclasses = type.subclasses.size();
    OptionalMap(add_subclass);
    return type;
  }

  Input& in_;
  int depth_;
  SqlTypes& sql_;
  std::string class_name_;
};

}  // namespace

bool HasKnownLength(const DataType& type) {
  if (type.encoding == kOpaque) {
    return type.name.starts_with("Kryo<") || type.name.starts_with("Avro<");
  }
  return type.encoding != kFields || std::ranges::all_of(type.children, HasKnownLength);
}

DataType ReadSerializerSnapshot(Input& in) {
  SqlTypes sql;
  return SnapshotReader(in, 0, sql).Read();
}

}  // namespace weir::flink
