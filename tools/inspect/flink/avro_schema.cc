#include "tools/inspect/flink/avro_schema.h"

#include <absl/strings/str_replace.h>
#include <avro.h>

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace weir::flink {
namespace {

using enum AvroNode::Kind;

constexpr std::size_t kMaxJsonDepth = 200;
constexpr std::int64_t kMaxPrecision = 1000;

struct Form {
  avro_type_t of;
  AvroNode::Kind kind;
  std::int64_t length = DataType::kVariable;
};

constexpr auto kForms = std::to_array<Form>({
    {AVRO_BOOLEAN, kBoolean},
    {AVRO_INT32, kInteger, 4},
    {AVRO_INT64, kInteger, 8},
    {AVRO_FLOAT, kFloat, 4},
    {AVRO_DOUBLE, kFloat, 8},
    {AVRO_STRING, kString},
    {AVRO_BYTES, kBytes},
    {AVRO_FIXED, kBytes},
    {AVRO_ENUM, kEnum},
    {AVRO_RECORD, kRecord},
    {AVRO_UNION, kUnion},
    {AVRO_ARRAY, kArray},
    {AVRO_MAP, kMap},
});

struct LogicalTime {
  std::string_view name;
  avro_type_t kind;
  Clock clock;
};

constexpr auto kLogicalTimes = std::to_array<LogicalTime>({
    {"date", AVRO_INT32, {TimeForm::kDate}},
    {"time-millis", AVRO_INT32, {TimeForm::kTime}},
    {"time-micros", AVRO_INT64, {TimeForm::kTime, 1'000'000}},
    {"timestamp-millis", AVRO_INT64, {TimeForm::kInstant}},
    {"timestamp-micros", AVRO_INT64, {TimeForm::kInstant, 1'000'000}},
    {"timestamp-nanos", AVRO_INT64, {TimeForm::kInstant, kNanosPerSecond}},
    {"local-timestamp-millis", AVRO_INT64, {TimeForm::kDateAndTime}},
    {"local-timestamp-micros", AVRO_INT64, {TimeForm::kDateAndTime, 1'000'000}},
    {"local-timestamp-nanos", AVRO_INT64, {TimeForm::kDateAndTime, kNanosPerSecond}},
});

// The JSON of a part, which stays an error if it is missing.
using Source = simdjson::simdjson_result<Json>;

template <typename T>
T ValueOr(const Source& json, T otherwise) {
  T value;
  return json.get(value) == simdjson::SUCCESS ? value : otherwise;
}

std::size_t SizeOf(const Source& json) {
  simdjson::dom::array array;
  return json.get(array) == simdjson::SUCCESS ? array.size() : 0;
}

// As the specification has it, an invalid one is ignored.
void AddLogicalType(avro_type_t kind, const Source& json, AvroNode& node) {
  const auto name = ValueOr<std::string_view>(json["logicalType"], "");
  for (const LogicalTime& time : kLogicalTimes) {
    if (time.name == name && time.kind == kind) node.clock = time.clock;
  }
  const auto precision = ValueOr<std::int64_t>(json["precision"], 0);
  const auto scale = ValueOr<std::int64_t>(json["scale"], 0);
  if (name == "decimal" && node.kind == kBytes && scale >= 0 && scale <= precision &&
      precision <= kMaxPrecision) {
    node.type.precision = static_cast<std::int32_t>(precision);
    node.type.scale = static_cast<std::int32_t>(scale);
  }
}

// Follows the library's schema and its JSON side by side, as the former lacks the logical types.
class NodeBuilder {
 public:
  explicit NodeBuilder(std::deque<AvroNode>& nodes) : nodes_(nodes) {}

  const AvroNode& Build(avro_schema_t schema, const Source& json) {
    if (schema->type == AVRO_LINK) schema = avro_schema_link_target(schema);
    if (const auto known = named_.find(schema); known != named_.end()) return *known->second;
    AvroNode& node = nodes_.emplace_back();
    for (const Form& form : kForms) {
      if (form.of != schema->type) continue;
      node.kind = form.kind;
      node.type.length = form.length;
    }
    if (schema->type == AVRO_FIXED) node.type.length = avro_schema_fixed_size(schema);
    node.type.name = avro_schema_type_name(schema);
    if (node.kind == kRecord || node.kind == kEnum || schema->type == AVRO_FIXED) {
      named_[schema] = &node;
      const char* space = avro_schema_namespace(schema);
      if (space != nullptr && *space != '\0') node.type.name = space + ('.' + node.type.name);
    }
    AddParts(schema, json, node);
    AddLogicalType(schema->type, json, node);
    return node;
  }

 private:
  void AddParts(avro_schema_t schema, const Source& json, AvroNode& node) {
    std::vector<std::string>& names = node.type.names;
    switch (node.kind) {
      case kRecord:
        for (int i = 0; std::cmp_less(i, avro_schema_record_size(schema)); ++i) {
          names.emplace_back(avro_schema_record_field_name(schema, i));
          node.parts.push_back(&Build(avro_schema_record_field_get_by_index(schema, i),
                                      json["fields"].at(i)["type"]));
        }
        return;
      case kUnion:
        for (int i = 0; std::cmp_less(i, avro_schema_union_size(schema)); ++i) {
          node.parts.push_back(&Build(avro_schema_union_branch(schema, i), json.at(i)));
          names.push_back(node.parts.back()->type.name);
        }
        return;
      case kEnum:
        for (int i = 0; std::cmp_less(i, SizeOf(json["symbols"])); ++i) {
          names.emplace_back(ValueOr<std::string_view>(json["symbols"].at(i), ""));
        }
        return;
      case kArray:
        return node.parts.push_back(&Build(avro_schema_array_items(schema), json["items"]));
      case kMap:
        return node.parts.push_back(&Build(avro_schema_map_values(schema), json["values"]));
      default:
        return;
    }
  }

  std::deque<AvroNode>& nodes_;
  std::map<avro_schema_t, const AvroNode*> named_;
};

// The library loses memory when it refuses a schema. So all that it takes while this exists is
// noted here, and goes with it.
class LibraryMemory {
 public:
  LibraryMemory() {
    static std::once_flag once;
    std::call_once(once, [] { avro_set_allocator(Reallocate, nullptr); });
  }
  LibraryMemory(const LibraryMemory&) = delete;
  LibraryMemory& operator=(const LibraryMemory&) = delete;
  ~LibraryMemory() { Blocks().clear(); }

 private:
  static std::map<void*, std::vector<char>>& Blocks() {
    thread_local std::map<void*, std::vector<char>> blocks;
    return blocks;
  }

  static void* Reallocate(void* /*user_data*/, void* old, std::size_t /*old_size*/,
                          std::size_t size) noexcept {
    auto block = Blocks().extract(old);
    if (size == 0) return nullptr;
    std::vector<char> bytes = block ? std::move(block.mapped()) : std::vector<char>();
    bytes.resize(size);
    void* const start = bytes.data();
    Blocks().emplace(start, std::move(bytes));
    return start;
  }
};

}  // namespace

DataType AvroType(std::string schema) {
  // The library's parser refuses this character, which only a default or a comment can have.
  schema = absl::StrReplaceAll(schema, {{"\\u0000", "\\u0020"}});
  // Nor does it take a primitive's name alone.
  if (schema.starts_with('"')) schema = R"({"type":)" + schema + '}';

  simdjson::dom::parser parser;
  const bool has_room = parser.allocate(schema.size(), kMaxJsonDepth) == simdjson::SUCCESS;
  const Source json = parser.parse(schema);
  const LibraryMemory memory;
  avro_schema_t parsed = nullptr;
  if (!has_room || json.error() != simdjson::SUCCESS ||
      avro_schema_from_json_length(schema.data(), schema.size(), &parsed) != 0) {
    return {Encoding::kOpaque, "Avro<a schema that Avro's C library refuses>"};
  }
  auto nodes = std::make_shared<AvroSchema>();
  const AvroNode& root = NodeBuilder(nodes->nodes).Build(parsed, json);
  return {.encoding = Encoding::kAvro, .name = "Avro<" + root.type.name + '>', .avro = nodes};
}

}  // namespace weir::flink
