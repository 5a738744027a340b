#pragma once

// The parts of Flink's values, as conditions name them.

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/inspect/flink/value.h"

namespace weir::query {

// Where a path leads.
struct FlinkField {
  enum class Part : std::uint8_t {
    kWhole,
    kRowKind,      // The value is a row.
    kEachElement,  // The value is an array, and the path goes on with `rest` in its elements.
  };

  flink::Value value;
  Part part = Part::kWhole;
  std::string_view rest;
};

// As Value::Follow, and with the steps `*` and `row_kind`. The fields of either sort of row are
// reached with or without the step `fields`.
std::optional<FlinkField> FollowPath(const flink::Value& from, std::string_view path);

// The array of a DataStream row's fields. Any other value is its own.
flink::Value FieldsOf(const flink::Value& value);

// Such as "-D". REQUIRES: it is a row of either sort.
std::string_view KindOfRow(const flink::Value& row);

}  // namespace weir::query
