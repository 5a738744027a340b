#pragma once

// Flink SQL's logical types, from the Java objects that its serializers' snapshots hold.

#include <cstdint>
#include <span>
#include <vector>

#include "tools/inspect/flink/data_type.h"
#include "tools/inspect/flink/java_object.h"

namespace weir::flink {

// Opaque unless SQL has such a type.
DataType SqlDecimal(std::int32_t precision, std::int32_t scale);
DataType SqlTimestamp(std::int32_t precision, Encoding encoding);

// For one serializer and those within it. A row, array or map with an unknown part is untyped.
class SqlTypes {
 public:
  using Objects = std::vector<const JavaObject*>;

  // `stored` is what the fields' snapshots tell. Only they know what a raw value holds.
  DataType Row(const Objects& types, std::span<const DataType> stored);
  // An array for one type, and a map for two.
  DataType Collection(const Objects& types);
  // Adds what the logical type knows beyond the snapshot.
  DataType Refine(DataType stored, const JavaObject& type);

 private:
  DataType Convert(const JavaObject& type, const DataType* stored, int depth);
  DataType Struct(const Objects& types, std::vector<std::string> names,
                  std::span<const DataType> stored, int depth);
  DataType Collection(const Objects& types, bool counts, int depth);
  DataType Raw(const JavaObject& serializer, int depth);
  bool Spend(int depth, std::size_t cost);

  // Objects can share their parts, so few bytes could unfold into any number of types.
  std::size_t budget_ = 1 << 22;
};

}  // namespace weir::flink
