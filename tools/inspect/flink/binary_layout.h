#pragma once

// Flink SQL's binary rows and arrays, whose numbers are little-endian:
//
//   row   = u8 kind, null bits, padding to 8; a slot of 8 bytes for each field; contents
//   array = u32 count, null bits, padding to 4; a slot for each element, padding to 8; contents
//   map   = u32 size of the keys, the array of keys, the array of values
//
// A value that does not fit its slot is a content, which is padded to 8 bytes. The slot then has
// the content's offset in its high half and its size in the low one. Text and bytes of up to 7 lie
// in the slot, with kInSlot and their size in its last byte.

#include <cstdint>
#include <string_view>

#include "tools/inspect/flink/data_type.h"
#include "tools/inspect/flink/java_text.h"

namespace weir::flink {

inline constexpr std::size_t kWordBytes = 8;
inline constexpr std::uint8_t kInSlot = 0x80;

inline std::uint64_t RoundUpToWord(std::uint64_t bytes) {
  return (bytes + kWordBytes - 1) / kWordBytes * kWordBytes;
}

inline std::uint64_t LittleEndian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (auto at = bytes.size(); at-- > 0;)
    number = number << 8 | static_cast<std::uint8_t>(bytes[at]);
  return number;
}

inline bool IsTimestamp(const DataType& type) {
  return type.encoding == Encoding::kSqlDateTime || type.encoding == Encoding::kSqlInstant;
}

inline bool IsTextOrBytes(const DataType& type) {
  return type.encoding == Encoding::kUtf8 || type.encoding == Encoding::kBytes;
}

// Whether it is a decimal or timestamp that is too precise for a long. Such a timestamp has its
// milliseconds for a content, and its nanoseconds in place of a size.
inline bool IsLong(const DataType& type) {
  if (type.encoding == Encoding::kSqlDecimal) return type.precision > 18;
  return IsTimestamp(type) && type.precision > 3;
}

// What its content takes, whatever its size. REQUIRES: IsLong(type)
inline std::size_t RoomOf(const DataType& type) { return IsTimestamp(type) ? 8 : 16; }

inline bool IsWithinSlot(const DataType& type) {
  return (type.length > 0 || type.encoding == Encoding::kSqlDecimal) && !IsLong(type);
}

// In an array.
inline std::size_t SlotBytes(const DataType& type) {
  const bool is_narrow = IsWithinSlot(type) && type.length > 0;
  return is_narrow ? static_cast<std::size_t>(type.length) : kWordBytes;
}

// REQUIRES: it is one of SQL's dates or times.
inline Clock ClockOf(const DataType& type) {
  if (type.encoding == Encoding::kSqlDate) return {TimeForm::kDate};
  if (type.encoding == Encoding::kSqlTime) return {TimeForm::kTime};
  return {type.encoding == Encoding::kSqlInstant ? TimeForm::kInstant : TimeForm::kDateAndTime};
}

struct BinaryLayout {
  static BinaryLayout OfRow(std::uint64_t fields) {
    return {1, RoundUpToWord(1 + (fields + 7) / 8), kWordBytes, fields};
  }
  static BinaryLayout OfArray(std::uint64_t elements, const DataType& element) {
    return {4, 4 + (elements + 31) / 32 * 4, SlotBytes(element), elements};
  }

  std::uint64_t NullByte(std::uint64_t index) const { return null_bits + index / 8; }
  static int NullBit(std::uint64_t index) { return 1 << index % 8; }
  std::uint64_t Slot(std::uint64_t index) const { return slots + index * slot_bytes; }
  std::uint64_t contents() const { return RoundUpToWord(Slot(count)); }

  std::uint64_t null_bits;  // Where they start.
  std::uint64_t slots;
  std::uint64_t slot_bytes;
  std::uint64_t count;
};

}  // namespace weir::flink
