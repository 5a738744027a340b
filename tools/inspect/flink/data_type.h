#pragma once

// What a Flink serializer writes, as far as its snapshot tells.

#include <cstdint>
#include <memory>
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
  kEnum,        // An int that picks one of `names`.
  kSortedLong,  // With its sign bit flipped.

  kList,       // A count and the elements.
  kNullIfSet,  // A flag, and unless it is set, the child. A null is padded to `length`.
  kNullIfClear,
  kFields,      // The children in turn. They have `names` or else none.
  kPojo,        // A PojoForm, then like kFields.
  kRow,         // Two bits for the kind of change and a null bit for each child; then like kFields.
  kEither,      // A flag, and the first child if it is set, else the second.
  kTagged,      // A byte that picks one of the children, which are kFields with different names.
  kMaskedList,  // A count, a null bit for each element, and the other elements.

  // Flink SQL's, as they are written alone. binary_layout.h tells how they lie in a row.
  kSqlDate,      // An int of days.
  kSqlTime,      // An int of milliseconds.
  kSqlDateTime,  // A long of milliseconds, and if IsLong(), an int of nanoseconds.
  kSqlInstant,   // The same, in UTC.
  kSqlDecimal,   // The unscaled number: a long, or if IsLong(), a size and the bytes.
  kSqlRow,       // A size and a binary row.
  kSqlArray,     // A size and a binary array.
  kSqlMap,       // A size and a binary map. The child is the kFields of a key and a value.
  kSqlRaw,       // A size and the child.
  kBitmap,       // A size and a Roaring bitmap.
  kVariant,      // The sizes of the value and of the metadata, and then both.

  kAvro,
};

struct AvroSchema;

struct DataType {
  static constexpr std::int64_t kVariable = -1;

  Encoding encoding = Encoding::kOpaque;
  std::string name;                 // For people: "Long", "Map<String,Tuple<Int,Int>>".
  std::int64_t length = kVariable;  // Whether it is variable decides the layout of keys.
  std::vector<DataType> children;
  std::vector<std::string> names;

  // Of SQL's types.
  std::int32_t precision = 0;
  std::int32_t scale = 0;
  bool untyped = false;     // A row, array or map whose parts are not known. It has no children.
  bool pads_nulls = false;  // See RowTraits. It holds for the rows that are keys.

  // Of a POJO. The registered ones come first.
  std::vector<DataType> subclasses;
  std::size_t registered_subclasses = 0;

  std::shared_ptr<const AvroSchema> avro;
};

inline bool IsOfSql(Encoding encoding) {
  return encoding >= Encoding::kSqlDate && encoding <= Encoding::kVariant;
}

// The first byte of a POJO. A subclass is then named, or numbered in a byte, and starts anew.
enum class PojoForm : std::uint8_t {
  kNull = 1,
  kOwnClass = 2,
  kNamedSubclass = 4,
  kRegisteredSubclass = 8,
};

// The member that names the class of a POJO, if that is a subclass.
inline const std::string kClassMember = "@class";

// False if `length` is a guess, since only Java can ask some serializer in the type.
bool HasKnownLength(const DataType& type);

// Reads a serializer snapshot, from its class name on. A snapshot has no length, so at a class that
// is neither known nor a plain composite the input fails with kIncompatible, naming the class.
DataType ReadSerializerSnapshot(Input& in);

}  // namespace weir::flink
