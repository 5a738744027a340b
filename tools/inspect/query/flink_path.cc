#include "tools/inspect/query/flink_path.h"

#include <algorithm>

#include "tools/inspect/query/row_kinds.h"

namespace weir::query {
namespace {

using flink::Encoding;
using flink::Shape;
using flink::Value;

bool IsSqlRow(const Value& value) {
  return value.has_parts() && value.type().encoding == Encoding::kSqlRow;
}

// It is an object of its kind and its fields.
bool IsDataStreamRow(const Value& value) {
  return value.shape() == Shape::kObject && value.type().encoding == Encoding::kRow;
}

}  // namespace

std::optional<FlinkField> FollowPath(const Value& from, std::string_view path) {
  if (path.empty() || !from.has_parts()) {
    const std::optional<Value> end = from.Follow(path);
    return end ? std::optional(FlinkField{*end}) : std::nullopt;
  }
  const std::string_view step = path.substr(0, path.find('.'));
  const std::string_view rest = path.substr(std::min(path.size(), step.size() + 1));
  if (step.empty()) return std::nullopt;
  if (const std::optional<Value> part = from.Follow(step)) return FollowPath(*part, rest);

  if (path == kRowKindStep && (IsSqlRow(from) || IsDataStreamRow(from))) {
    return FlinkField{from, FlinkField::Part::kRowKind};
  }
  if (IsDataStreamRow(from)) return FollowPath(FieldsOf(from), path);
  if (IsSqlRow(from) && step == "fields" && !rest.empty()) return FollowPath(from, rest);
  if (step == "*" && from.shape() == Shape::kArray) {
    return FlinkField{from, FlinkField::Part::kEachElement, rest};
  }
  return std::nullopt;
}

Value FieldsOf(const Value& value) {
  return IsDataStreamRow(value) ? value.Follow("fields").value_or(value) : value;
}

std::string_view KindOfRow(const Value& row) {
  if (IsSqlRow(row)) return flink::kRowKinds[row.row_traits().kind];
  return (*row.begin()).bytes();
}

}  // namespace weir::query
