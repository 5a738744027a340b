#pragma once

// What a Flink serializer writes, as far as its snapshot tells.

#include <cstdint>
#include <string>
#include <vector>

#include "tools/inspect/flink/input.h"

namespace weir::flink {

// Numbers are big-endian, and a count or size is an int.
enum class Encoding : std::uint8_t {
  kOpaque,  // Only Java knows what it means and where it ends.

  kNothing,
  kFiller,  // One byte that means nothing.
  kBoolean,
  kInteger,  // Of `length` bytes.
  kFloat,    // Of `length` bytes.
  kChar,
  kString,       // Varints: the number of UTF-16 units plus one, or zero for null; then the units.
  kStringValue,  // The same with no null and no plus one.
  kUtf8,         // A size and the bytes.
  kBytes,        // A size and the bytes.
  kBigInteger,
  kBigDecimal,
  kEpochMillis,
  kSqlTimestamp,
  kInstant,
  kLocalDate,
  kLocalTime,
  kLocalDateTime,
  kEnum,  // An int that picks one of `names`.

  kList,       // A count and the elements.
  kNullIfSet,  // A flag, and unless it is set, the child. A null is padded to `length`.
  kNullIfClear,
  kFields,  // The children in turn. They have `names` or else none.
  kPojo,    // A byte of flags, then like kFields.
  kRow,     // Two bits for the kind of change and a null bit for each child; then like kFields.
  kEither,  // A flag, and the first child if it is set, else the second.
};

struct DataType {
  static constexpr std::int64_t kVariable = -1;

  Encoding encoding = Encoding::kOpaque;
  std::string name;                 // For people: "Long", "Map<String,Tuple<Int,Int>>".
  std::int64_t length = kVariable;  // Whether it is variable decides the layout of keys.
  std::vector<DataType> children;
  std::vector<std::string> names;
};

// Reads a serializer snapshot, from its class name on. A snapshot has no length, so at a class that
// is neither known nor a plain composite the input fails with kIncompatible, naming the class.
DataType ReadSerializerSnapshot(Input& in);

}  // namespace weir::flink
