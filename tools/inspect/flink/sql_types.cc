#include "tools/inspect/flink/sql_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tools/inspect/flink/binary_layout.h"
#include "tools/inspect/flink/known_serializers.h"

namespace weir::flink {
namespace {

using enum Encoding;

constexpr int kMaxSqlDepth = 32;
constexpr std::size_t kCostOfAType = 64;
constexpr std::int32_t kMaxDecimalPrecision = 38;
constexpr std::int32_t kMaxTimestampPrecision = 9;

struct PlainType {
  std::string_view root;  // The constant of Flink's LogicalTypeRoot.
  std::string_view name;
  Encoding encoding;
  std::int64_t length = DataType::kVariable;
};

constexpr auto kPlainTypes = std::to_array<PlainType>({
    {"CHAR", "STRING", kUtf8},
    {"VARCHAR", "STRING", kUtf8},
    {"BINARY", "BYTES", kBytes},
    {"VARBINARY", "BYTES", kBytes},
    {"BOOLEAN", "BOOLEAN", kBoolean, 1},
    {"TINYINT", "TINYINT", kInteger, 1},
    {"SMALLINT", "SMALLINT", kInteger, 2},
    {"INTEGER", "INT", kInteger, 4},
    {"BIGINT", "BIGINT", kInteger, 8},
    {"FLOAT", "FLOAT", kFloat, 4},
    {"DOUBLE", "DOUBLE", kFloat, 8},
    {"DATE", "DATE", kSqlDate, 4},
    {"TIME_WITHOUT_TIME_ZONE", "TIME", kSqlTime, 4},
    {"INTERVAL_YEAR_MONTH", "INTERVAL MONTH", kInteger, 4},
    {"INTERVAL_DAY_TIME", "INTERVAL SECOND", kInteger, 8},
    {"NULL", "NULL", kFiller, 1},
    {"VARIANT", "VARIANT", kVariant},
    {"BITMAP", "BITMAP", kBitmap},
});

// An ArrayList, which may be wrapped to keep it from change.
const SqlTypes::Objects& ElementsOfList(const JavaObject& list) {
  return list["list"].class_name.empty() ? list.elements : list["list"].elements;
}

// Those of a structured type's supertypes come first.
SqlTypes::Objects FieldsOf(const JavaObject& type) {
  SqlTypes::Objects fields = ElementsOfList(type["fields"]);
  const JavaObject* part = &type;
  for (int depth = 0; depth < kMaxSqlDepth; ++depth, part = &(*part)["superType"]) {
    const SqlTypes::Objects& own = ElementsOfList((*part)["attributes"]);
    fields.insert(fields.begin(), own.begin(), own.end());
  }
  return fields;
}

DataType Holding(Encoding encoding, std::string name, std::vector<DataType> parts) {
  if (std::ranges::count(parts, kOpaque, &DataType::encoding) > 0) {
    return {.encoding = encoding, .name = std::move(name), .untyped = true};
  }
  if (encoding == kSqlMap) return Wrap(encoding, std::move(name), Fields("", std::move(parts)));
  return {encoding, std::move(name), DataType::kVariable, std::move(parts)};
}

}  // namespace

DataType SqlDecimal(std::int32_t precision, std::int32_t scale) {
  const bool exists = scale >= 0 && scale <= precision && precision <= kMaxDecimalPrecision;
  return {.encoding = exists ? kSqlDecimal : kOpaque,
          .name = fmt::format("DECIMAL({},{})", precision, scale),
          .precision = precision,
          .scale = scale};
}

DataType SqlTimestamp(std::int32_t precision, Encoding encoding) {
  DataType type = {
      .encoding = precision >= 0 && precision <= kMaxTimestampPrecision ? encoding : kOpaque,
      .name = fmt::format("TIMESTAMP{}({})", encoding == kSqlInstant ? "_LTZ" : "", precision),
      .precision = precision};
  type.length = IsLong(type) ? 12 : 8;
  return type;
}

DataType SqlTypes::Row(const Objects& types, std::span<const DataType> stored) {
  return Struct(types, {}, stored, 0);
}

DataType SqlTypes::Collection(const Objects& types) { return Collection(types, false, 0); }

DataType SqlTypes::Refine(DataType stored, const JavaObject& type) {
  DataType declared = Convert(type, &stored, 0);
  const bool knows_more =
      IsOfSql(declared.encoding) && !declared.untyped && declared.length == stored.length;
  return std::move(knows_more ? declared : stored);
}

bool SqlTypes::Spend(int depth, std::size_t cost) {
  budget_ -= std::min(budget_, cost);
  return budget_ > 0 && depth < kMaxSqlDepth;
}

DataType SqlTypes::Convert(const JavaObject& type, const DataType* stored, int depth) {
  const std::string& root = type["typeRoot"]["name"].text;
  if (!Spend(depth, kCostOfAType + root.size())) return {kOpaque, "..."};
  if (const auto* plain = std::ranges::find(kPlainTypes, root, &PlainType::root);
      plain != kPlainTypes.end()) {
    return {plain->encoding, std::string(plain->name), plain->length};
  }
  const std::int32_t precision = type["precision"].number.value_or(-1);
  if (root == "DECIMAL") return SqlDecimal(precision, type["scale"].number.value_or(-1));
  if (root == "TIMESTAMP_WITHOUT_TIME_ZONE") return SqlTimestamp(precision, kSqlDateTime);
  if (root == "TIMESTAMP_WITH_LOCAL_TIME_ZONE") return SqlTimestamp(precision, kSqlInstant);
  if (root == "DISTINCT_TYPE") return Convert(type["sourceType"], stored, depth + 1);
  if (root == "ARRAY" || root == "MULTISET") {
    return Collection({&type["elementType"]}, root == "MULTISET", depth);
  }
  if (root == "MAP") return Collection({&type["keyType"], &type["valueType"]}, false, depth);
  if (root == "RAW") {
    if (stored != nullptr && stored->encoding == kSqlRaw) return *stored;
    return Compose("RawValueData", {Raw(type["serializer"], depth + 1)});
  }
  if (type[root == "ROW" ? "fields" : "attributes"].class_name.empty()) return {kOpaque, root};

  Objects types;
  std::vector<std::string> names;
  for (const JavaObject* field : FieldsOf(type)) {
    if (!Spend(depth, 1 + (*field)["name"].text.size())) return {kOpaque, "..."};
    types.push_back(&(*field)["type"]);
    names.push_back((*field)["name"].text);
  }
  return Struct(types, std::move(names),
                stored != nullptr ? std::span(stored->children) : std::span<const DataType>(),
                depth);
}

DataType SqlTypes::Struct(const Objects& types, std::vector<std::string> names,
                          std::span<const DataType> stored, int depth) {
  std::vector<DataType> fields;
  std::string title = "RowData<";
  for (std::size_t i = 0; i < types.size(); ++i) {
    fields.push_back(Convert(*types[i], i < stored.size() ? &stored[i] : nullptr, depth + 1));
    title += (i == 0 ? "" : ",") + (names.empty() ? "" : names[i] + ':') + fields[i].name;
  }
  DataType row = Holding(kSqlRow, title + '>', std::move(fields));
  if (!row.untyped) row.names = std::move(names);
  return row;
}

// A multiset is a map to the counts of its elements.
DataType SqlTypes::Collection(const Objects& types, bool counts, int depth) {
  std::vector<DataType> parts;
  for (const JavaObject* type : types) parts.push_back(Convert(*type, nullptr, depth + 1));
  if (counts) parts.push_back({kInteger, "INT", sizeof(std::int32_t)});
  const Encoding encoding = parts.size() == 1 ? kSqlArray : kSqlMap;
  std::string title = Generic(encoding == kSqlArray ? "ArrayData" : "MapData", parts);
  return Holding(encoding, std::move(title), std::move(parts));
}

// Within an array or map, there is the serializer itself and no snapshot of it.
DataType SqlTypes::Raw(const JavaObject& serializer, int depth) {
  if (!Spend(depth, kCostOfAType + serializer.class_name.size())) return {kOpaque, "..."};
  const std::string snapshot = std::string(serializer.class_name) + "Snapshot";
  const std::string_view name = ShortName(snapshot);
  if (name == "List") return Compose(name, {Raw(serializer["elementSerializer"], depth + 1)});
  if (name == "Map") {
    return Compose(name, {Raw(serializer["keySerializer"], depth + 1),
                          Raw(serializer["valueSerializer"], depth + 1)});
  }
  return WithoutBody(name).value_or(DataType{kOpaque, std::string(serializer.class_name)});
}

}  // namespace weir::flink
