#include "tools/inspect/flink/binary_decoder.h"

#include <bit>

#include "tools/inspect/flink/binary_layout.h"
#include "tools/inspect/flink/shapeless.h"
#include "tools/inspect/flink/value_decoder.h"

namespace weir::flink {
namespace {

using enum Encoding;

// The slots of a row or array. The first damage stays.
class Slots {
 public:
  Slots(std::string_view bytes, BinaryLayout layout)
      : bytes_(bytes), layout_(layout), ok_(layout.Slot(layout.count) <= bytes.size()) {
    if (ok_) unclaimed_ = bytes.size() - layout.Slot(layout.count);
  }

  static Slots OfArray(std::string_view bytes, const DataType& element) {
    return {bytes, BinaryLayout::OfArray(LittleEndian(bytes.substr(0, 4)), element)};
  }

  bool ok() const { return ok_; }
  std::uint64_t count() const { return layout_.count; }

  // REQUIRES for these: ok()
  bool IsNull(std::size_t index) const {
    return (bytes_[layout_.NullByte(index)] & BinaryLayout::NullBit(index)) != 0;
  }
  std::string_view Slot(std::size_t index) const {
    return bytes_.substr(layout_.Slot(index), layout_.slot_bytes);
  }

  void Decode(const DataType& type, std::size_t index, ValueTree& out) {
    if (!ok_ || IsNull(index)) return out.AddNull(type);
    const std::string_view slot = Slot(index);
    if (IsWithinSlot(type))
      return DecodeSlot(type, LittleEndian(slot.substr(0, SlotBytes(type))), out);
    const std::uint64_t offset = LittleEndian(slot.substr(4));
    const std::uint64_t size = LittleEndian(slot.substr(0, 4));
    if (IsTimestamp(type)) {
      const auto millis = static_cast<std::int64_t>(LittleEndian(Claim(offset, kWordBytes)));
      ok_ = ok_ && size < kNanosPerMilli;
      return out.AddTime(type, millis, ClockOf(type), static_cast<std::uint32_t>(size));
    }
    const auto last = static_cast<std::uint8_t>(slot.back());
    const bool in_slot = IsTextOrBytes(type) && last >= kInSlot && last < kInSlot + kWordBytes;
    const std::string_view content = in_slot ? slot.substr(0, last - kInSlot) : Claim(offset, size);
    ok_ = ok_ && DecodeContent(type, content, out);
  }

 private:
  static void DecodeSlot(const DataType& type, std::uint64_t bits, ValueTree& out) {
    const std::size_t unused = 64 - 8 * SlotBytes(type);
    const std::int64_t number = static_cast<std::int64_t>(bits << unused) >> unused;
    switch (type.encoding) {
      case kFiller:
        return out.AddNull(type);
      case kBoolean:
        return out.AddBoolean(type, number != 0);
      case kInteger:
        return out.AddInteger(type, number);
      case kFloat:
        if (type.length == sizeof(double)) return out.AddFloat(type, std::bit_cast<double>(bits));
        return out.AddFloat(type, std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
      case kSqlDecimal:
        out.AddScalar(type, kBigNumberType) += PlainDecimalText(number, type.scale);
        return;
      default:
        return out.AddTime(type, number, ClockOf(type));
    }
  }

  // If contents could overlap, a small row could unfold into a huge value.
  std::string_view Claim(std::uint64_t offset, std::uint64_t size) {
    ok_ = ok_ && offset >= layout_.Slot(count()) && offset + size <= bytes_.size() &&
          size <= unclaimed_;
    if (!ok_) return {};
    unclaimed_ -= size;
    return bytes_.substr(offset, size);
  }

  std::string_view bytes_;
  BinaryLayout layout_;
  bool ok_;
  std::uint64_t unclaimed_ = 0;
};

bool DecodeRow(const DataType& type, std::string_view bytes, ValueTree& out) {
  Slots fields(bytes, BinaryLayout::OfRow(type.children.size()));
  if (!fields.ok()) return false;
  RowTraits traits = {static_cast<std::uint8_t>(bytes[0]), type.pads_nulls};
  const std::size_t row = out.Open(type, type.names.empty() ? Shape::kArray : Shape::kObject);
  for (std::size_t i = 0; i < fields.count() && fields.ok(); ++i) {
    const DataType& field = type.children[i];
    if (IsLong(field) && fields.IsNull(i)) traits.pads_nulls = LittleEndian(fields.Slot(i)) != 0;
    if (!type.names.empty()) out.Name(type.names[i]);
    fields.Decode(field, i, out);
  }
  out.CloseRow(row, traits);
  return fields.ok() && traits.kind < kRowKinds.size();
}

bool DecodeArray(const DataType& type, std::string_view bytes, ValueTree& out) {
  Slots elements = Slots::OfArray(bytes, type.children[0]);
  const std::size_t array = out.Open(type, Shape::kArray);
  for (std::size_t i = 0; i < elements.count() && elements.ok(); ++i) {
    elements.Decode(type.children[0], i, out);
  }
  out.Close(array);
  return elements.ok();
}

bool DecodeMap(const DataType& type, std::string_view bytes, ValueTree& out) {
  const DataType& pair = type.children[0];
  const std::uint64_t key_bytes = LittleEndian(bytes.substr(0, 4));
  if (4 + key_bytes > bytes.size()) return false;
  Slots keys = Slots::OfArray(bytes.substr(4, key_bytes), pair.children[0]);
  Slots values = Slots::OfArray(bytes.substr(4 + key_bytes), pair.children[1]);
  if (keys.count() != values.count()) return false;
  const std::size_t map = out.Open(type, Shape::kArray);
  for (std::size_t i = 0; i < keys.count() && keys.ok() && values.ok(); ++i) {
    const std::size_t entry = out.Open(pair, Shape::kArray);
    keys.Decode(pair.children[0], i, out);
    values.Decode(pair.children[1], i, out);
    out.Close(entry);
  }
  out.Close(map);
  return keys.ok() && values.ok();
}

}  // namespace

bool DecodeContent(const DataType& type, std::string_view content, ValueTree& out) {
  if (type.untyped) {
    out.AddUndecoded(type, content);
    return true;
  }
  switch (type.encoding) {
    case kSqlRow:
      return DecodeRow(type, content, out);
    case kSqlArray:
      return DecodeArray(type, content, out);
    case kSqlMap:
      return DecodeMap(type, content, out);
    case kSqlRaw:
      return AddValue(type.children[0], content, out);
    case kVariant:
    case kBitmap:
      DecodeShapeless(type, content, out);
      return true;
    case kSqlDecimal:
      if (content.empty() || content.size() > RoomOf(type)) return false;
      out.AddScalar(type, kBigNumberType) += PlainDecimalText(content, type.scale);
      return true;
    default:
      out.AddScalar(type, type.encoding == kUtf8 ? kTextType : ScalarType{TypeKind::kBytes}) +=
          content;
      return true;
  }
}

}  // namespace weir::flink
