#include "tools/inspect/flink/binary_encoder.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "tools/inspect/flink/binary_layout.h"
#include "tools/inspect/flink/shapeless.h"
#include "tools/inspect/flink/value_encoder.h"

namespace weir::flink {
namespace {

using enum Encoding;

std::string LittleEndianBytes(std::uint64_t number, std::size_t count) {
  std::string bytes;
  for (; bytes.size() < count; number >>= 8) bytes += static_cast<char>(number);
  return bytes;
}

template <typename T>
Result<std::uint64_t> BitsOf(const Result<T>& number) {
  if (!number.ok()) return number.status();
  return static_cast<std::uint64_t>(*number);
}

// Fills the slots of a row or array, in their order.
class SlotWriter {
 public:
  SlotWriter(BinaryLayout layout, std::string start, bool pads_nulls)
      : layout_(layout), bytes_(std::move(start)), pads_nulls_(pads_nulls) {
    bytes_.resize(layout.contents());
  }

  std::string Finish() && { return std::move(bytes_); }

  Status Write(const DataType& type, std::size_t index, Json json) {
    if (json.is_null()) {
      char& nulls = bytes_[layout_.NullByte(index)];
      nulls = static_cast<char>(nulls | BinaryLayout::NullBit(index));
      if (pads_nulls_ && IsLong(type)) AddContent(index, "", 0, RoomOf(type));
    } else if (IsWithinSlot(type)) {
      WEIR_ASSIGN_OR_RETURN(const std::uint64_t bits, SlotBitsOf(type, json));
      Fill(index, LittleEndianBytes(bits, SlotBytes(type)));
    } else if (IsTimestamp(type)) {
      std::uint32_t nanos = 0;
      WEIR_ASSIGN_OR_RETURN(const auto millis, BitsOf(TicksOf(json, ClockOf(type), 8, &nanos)));
      AddContent(index, LittleEndianBytes(millis, kWordBytes), nanos, RoomOf(type));
    } else {
      WEIR_ASSIGN_OR_RETURN(std::string content, ContentOf(type, json));
      const std::size_t size = content.size();
      if (IsTextOrBytes(type) && size < kWordBytes) {
        content.resize(kWordBytes - 1);
        Fill(index, content + static_cast<char>(kInSlot | size));
      } else {
        AddContent(index, content, size, IsLong(type) ? RoomOf(type) : RoundUpToWord(size));
      }
    }
    return {};
  }

 private:
  void Fill(std::size_t index, std::string_view slot) {
    bytes_.replace(layout_.Slot(index), slot.size(), slot);
  }

  void AddContent(std::size_t index, std::string_view content, std::uint64_t size,
                  std::size_t room) {
    Fill(index, LittleEndianBytes(bytes_.size() << 32 | size, kWordBytes));
    bytes_.append(content).append(room - content.size(), '\0');
  }

  BinaryLayout layout_;
  std::string bytes_;
  bool pads_nulls_;
};

Result<std::string> Row(const DataType& type, Json json) {
  WEIR_ASSIGN_OR_RETURN(const RowJson row, RowOf(json, type));
  SlotWriter writer(BinaryLayout::OfRow(type.children.size()),
                    LittleEndianBytes(row.traits.kind, 1), row.traits.pads_nulls);
  WEIR_RETURN_IF_ERROR(ForEachField(type, row.fields, [&](std::size_t i, Json field) {
    return writer.Write(type.children[i], i, field);
  }));
  return std::move(writer).Finish();
}

Result<std::string> Array(const DataType& type, std::span<const Json> elements) {
  SlotWriter writer(BinaryLayout::OfArray(elements.size(), type),
                    LittleEndianBytes(elements.size(), 4), false);
  WEIR_RETURN_IF_ERROR(ForEachElement(
      elements, [&](std::size_t i, Json element) { return writer.Write(type, i, element); }));
  return std::move(writer).Finish();
}

Result<std::string> Map(const DataType& pair, std::span<const Json> entries) {
  std::array<std::vector<Json>, 2> columns;
  WEIR_RETURN_IF_ERROR(ForEachElement(entries, [&](std::size_t, Json entry) {
    return ForEachField(pair, entry, [&](std::size_t i, Json part) {
      columns.at(i).push_back(part);
      return Status();
    });
  }));
  WEIR_ASSIGN_OR_RETURN(const std::string keys, Array(pair.children[0], columns[0]));
  WEIR_ASSIGN_OR_RETURN(const std::string values, Array(pair.children[1], columns[1]));
  return LittleEndianBytes(keys.size(), 4) + keys + values;
}

}  // namespace

Result<std::uint64_t> SlotBitsOf(const DataType& type, Json json) {
  switch (type.encoding) {
    case kFiller:
      return Expected("null", json);
    case kBoolean:
      return BitsOf(BooleanOf(json));
    case kInteger:
      return BitsOf(IntegerOf(json, type.length));
    case kFloat:
      return FloatBitsOf(json, type.length);
    case kSqlDecimal: {
      WEIR_ASSIGN_OR_RETURN(const std::string unscaled, ContentOf(type, json));
      return static_cast<std::uint64_t>(SignedNumber(unscaled));
    }
    default:
      return BitsOf(TicksOf(json, ClockOf(type), type.length));
  }
}

Result<std::string> ContentOf(const DataType& type, Json json) {
  if (type.untyped) return BytesOf(json);
  switch (type.encoding) {
    case kSqlRow:
      return Row(type, json);
    case kSqlArray:
    case kSqlMap: {
      WEIR_ASSIGN_OR_RETURN(const std::vector<Json> elements, ElementsOf(json));
      return (type.encoding == kSqlArray ? Array : Map)(type.children[0], elements);
    }
    case kSqlRaw: {
      std::string content;
      WEIR_RETURN_IF_ERROR(EncodeValue(type.children[0], json, content));
      return content;
    }
    case kVariant:
    case kBitmap:
      return ShapelessContentOf(type, json);
    case kSqlDecimal:
      return UnscaledBytesOf(json, type.precision, type.scale);
    default:
      return type.encoding == kUtf8 ? TextOf(json) : BytesOf(json);
  }
}

}  // namespace weir::flink
