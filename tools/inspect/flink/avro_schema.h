#pragma once

// A schema of Avro's, as Apache's C library parses it.
//
// No library of Avro's can read the values, as Flink lays them out in its own way. Numbers, sizes
// and the indexes of symbols and branches are big-endian and of fixed size. Only the count before
// each block of an array or map is a varint, and it has no sign.

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "tools/inspect/flink/avro_values.h"

namespace weir::flink {

struct AvroNode {
  enum class Kind : std::uint8_t {
    kNull,
    kBoolean,
    kInteger,
    kFloat,
    kString,
    kBytes,
    kEnum,
    kRecord,
    kUnion,
    kArray,
    kMap,
  };

  // Whether it is a union of null and one other type, which needs no name beside its value.
  bool IsOptional() const {
    return parts.size() == 2 && (parts[0]->kind == Kind::kNull || parts[1]->kind == Kind::kNull);
  }

  Kind kind = Kind::kNull;
  // Its `names` are those of a record's fields, an enum's symbols or a union's branches. Numbers
  // and a fixed have a length, and a decimal has a precision.
  DataType type = {Encoding::kAvro};
  std::vector<const AvroNode*> parts;  // They may lead back here.
  std::optional<Clock> clock;
};

struct AvroSchema {
  std::deque<AvroNode> nodes;  // The root comes first.
};

}  // namespace weir::flink
