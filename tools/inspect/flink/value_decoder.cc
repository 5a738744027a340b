#include "tools/inspect/flink/value_decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/coding.h"
#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/flink/state_stream.h"
#include "weir/serializer.h"

namespace weir::flink {
namespace {

using enum Encoding;

// About 2,400 digits. Longer numbers would be slow to print, and stay undecoded.
constexpr std::size_t kMaxBigNumberBytes = 1024;

// Times stand for null by the least number in their first field.
template <typename T>
constexpr T kNullTime = std::numeric_limits<T>::min();

// A Row is shown as an object with these members.
const std::string kKindMember = "kind";
const std::string kFieldsMember = "fields";
const DataType kTypeOfKind = {kString, "String"};

class ValueDecoder {
 public:
  ValueDecoder(std::string_view bytes, ValueTree& out) : in_(bytes), out_(out) {}

  std::string_view rest() const { return in_.rest(); }
  Outcome outcome() const {
    if (in_.ok()) return Outcome::kDecoded;
    return opaque_ ? Outcome::kOpaque : Outcome::kDamaged;
  }

  // `last` says that the value ends where the bytes do.
  void Decode(const DataType& type, bool last) {
    switch (type.encoding) {
      case Encoding::kOpaque:
        return last ? out_.AddUndecoded(type, in_.Bytes(rest().size())) : GiveUp();
      case kList:
        return List(type);
      case kNullIfSet:
      case kNullIfClear:
        if (Flag() == (type.encoding == kNullIfClear)) return Decode(type.children[0], last);
        if (type.length > 0) in_.Bytes(type.length - 1);
        return out_.AddNull(type);
      case kFields:
        return Fields(type, last);
      case kPojo:
        return Pojo(type, last);
      case kRow:
        return Row(type, last);
      case kEither:
        return Either(type, last);
      default:
        return Leaf(type);
    }
  }

 private:
  template <std::integral T>
  T Number() {
    return static_cast<T>(in_.BigEndian<std::make_unsigned_t<T>>());
  }

  void Expect(bool condition) {
    if (!condition) in_.Fail();
  }

  bool Flag() {
    const auto byte = Number<std::uint8_t>();
    Expect(byte <= 1);
    return byte == 1;
  }

  void GiveUp() {
    opaque_ = opaque_ || in_.ok();
    in_.Fail();
  }

  void List(const DataType& type) {
    const auto count = Number<std::int32_t>();
    Expect(count >= 0);
    const std::size_t list = out_.Open(type, Shape::kArray);
    for (std::int32_t i = 0; i < count && in_.ok(); ++i) {
      const std::size_t before = rest().size();
      Decode(type.children[0], false);
      if (rest().size() == before) GiveUp();  // Or four bytes could ask for gigabytes of memory.
    }
    out_.Close(list);
  }

  void Fields(const DataType& type, bool last) {
    const bool named = !type.names.empty() || type.encoding == kPojo;
    const std::size_t fields = out_.Open(type, named ? Shape::kObject : Shape::kArray);
    for (std::size_t i = 0; i < type.children.size() && in_.ok(); ++i) {
      if (named) out_.Name(type.names[i]);
      Decode(type.children[i], last && i + 1 == type.children.size());
    }
    out_.Close(fields);
  }

  void Either(const DataType& type, bool last) {
    const std::size_t side = Flag() ? 0 : 1;
    const std::size_t either = out_.Open(type, Shape::kObject);
    out_.Name(type.names[side]);
    Decode(type.children[side], last);
    out_.Close(either);
  }

  void Pojo(const DataType& type, bool last) {
    constexpr std::uint8_t kIsNull = 1, kIsOwnClass = 2, kIsSubclass = 4, kIsTaggedSubclass = 8;
    const auto flags = Number<std::uint8_t>();
    if (flags == kIsNull) return out_.AddNull(type);
    if (flags == kIsSubclass || flags == kIsTaggedSubclass) return GiveUp();
    Expect(flags == kIsOwnClass);
    Fields(type, last);
  }

  void Row(const DataType& type, bool last) {
    constexpr std::size_t kKindBits = 2;
    constexpr std::array<std::string_view, 4> kKinds = {"+I", "-U", "+U", "-D"};
    const std::string_view mask = in_.Bytes((kKindBits + type.children.size() + 7) / 8);
    if (!in_.ok()) return;
    const auto bit = [&](std::size_t at) { return (mask[at / 8] >> (7 - at % 8)) & 1; };
    const std::size_t row = out_.Open(type, Shape::kObject);
    out_.Name(kKindMember);
    out_.AddScalar(kTypeOfKind, kTextType) += kKinds[bit(0) + 2 * bit(1)];
    out_.Name(kFieldsMember);
    const std::size_t fields = out_.Open(type, Shape::kArray);
    for (std::size_t i = 0; i < type.children.size() && in_.ok(); ++i) {
      const DataType& field = type.children[i];
      const bool is_null = bit(kKindBits + i) != 0;
      is_null ? out_.AddNull(field) : Decode(field, last && i + 1 == type.children.size());
    }
    out_.Close(fields);
    out_.Close(row);
  }

  void Leaf(const DataType& type) {
    switch (type.encoding) {
      case kNothing:
      case kFiller:
        in_.Bytes(type.length);
        return out_.AddNull(type);
      case kBoolean:
        return Fixed(type, TypeKind::kBool, Flag());
      case kInteger:
        return Fixed(type, TypeKind::kI64, Integer(type.length));
      case kFloat:
        if (type.length == sizeof(float)) {
          return Fixed(type, TypeKind::kF32, std::bit_cast<float>(Number<std::uint32_t>()));
        }
        return Fixed(type, TypeKind::kF64, std::bit_cast<double>(Number<std::uint64_t>()));
      case kChar:
        return Text(type, kTextType, FromUtf16(std::u16string(1, Number<char16_t>())));
      case kString:
      case kStringValue:
        return String(type);
      case kUtf8:
        return Text(type, kTextType, SizedBytes());
      case kBytes:
        // Flink SQL's rows, arrays and maps are stored like byte arrays.
        if (type.name != "BytePrimitiveArray") return out_.AddUndecoded(type, SizedBytes());
        return Text(type, {TypeKind::kBytes}, SizedBytes());
      case kBigInteger:
      case kBigDecimal:
        return Text(type, kBigNumberType, BigNumber(type.encoding == kBigDecimal));
      case kEnum: {
        const auto ordinal = Number<std::uint32_t>();
        Expect(ordinal < type.names.size());
        if (in_.ok()) Text(type, kTextType, type.names[ordinal]);
        return;
      }
      default:
        return Text(type, kTimeType, Time(type.encoding));
    }
  }

  void Fixed(const DataType& type, TypeKind encoding, auto value) {
    Encode(value, out_.AddScalar(type, {encoding}));
  }

  void Text(const DataType& type, ScalarType scalar, std::optional<std::string_view> text) {
    if (!text) return out_.AddNull(type);
    out_.AddScalar(type, scalar) += *text;
  }

  std::string_view SizedBytes() { return in_.Bytes(Number<std::uint32_t>()); }

  std::int64_t Integer(std::int64_t length) {
    std::uint64_t bits = 0;
    for (const char c : in_.Bytes(length)) bits = bits << 8 | static_cast<unsigned char>(c);
    const std::int64_t unused = 64 - 8 * length;
    return static_cast<std::int64_t>(bits << unused) >> unused;
  }

  void String(const DataType& type) {
    std::uint64_t count = in_.Varint();
    if (type.encoding == kString && count-- == 0) return out_.AddNull(type);
    // ASCII is stored as it is.
    if (std::ranges::all_of(rest().substr(0, count), [](char c) { return (c & 0x80) == 0; })) {
      return Text(type, kTextType, in_.Bytes(count));
    }
    std::u16string units;
    while (units.size() < count && in_.ok()) {
      const std::uint64_t unit = in_.Varint();
      Expect(unit <= 0xFFFF);
      units += static_cast<char16_t>(unit);
    }
    Text(type, kTextType, FromUtf16(units));
  }

  // The size has 4 added, since 0 to 3 stand for null, zero, one and ten.
  std::optional<std::string> BigNumber(bool has_scale) {
    constexpr std::string_view kCommon("\0\1\12", 3);
    const auto size = Number<std::uint32_t>();
    if (size == 0) return std::nullopt;
    const std::string_view bytes = size < 4 ? kCommon.substr(size - 1, 1) : in_.Bytes(size - 4);
    const std::int32_t scale = has_scale ? Number<std::int32_t>() : 0;
    Expect(!bytes.empty());
    if (bytes.size() > kMaxBigNumberBytes) GiveUp();
    return in_.ok() ? DecimalText(bytes, scale) : "";
  }

  std::optional<std::string> Time(Encoding encoding) {
    if (encoding == kLocalDate) return LocalDate();
    if (encoding == kLocalTime) return LocalTime();
    if (encoding == kLocalDateTime) {
      const std::optional<std::string> date = LocalDate();
      const std::optional<std::string> time = LocalTime();
      return date && time ? std::optional(*date + 'T' + *time) : std::nullopt;
    }
    const auto count = Number<std::int64_t>();
    auto nanos = encoding == kEpochMillis ? 0 : Number<std::uint32_t>();
    if (count == kNullTime<std::int64_t>) return std::nullopt;
    Expect(nanos < 1'000'000'000);
    if (encoding == kInstant) return InstantText(count, nanos);
    const auto millis = static_cast<std::uint32_t>((count % 1000 + 1000) % 1000);
    if (encoding == kEpochMillis) nanos = millis * 1'000'000;
    return InstantText(count / 1000 - (count % 1000 < 0 ? 1 : 0), nanos);
  }

  std::optional<std::string> LocalDate() {
    const auto year = Number<std::int32_t>();
    const auto month = Number<std::uint8_t>();
    const auto day = Number<std::uint8_t>();
    if (year == kNullTime<std::int32_t>) return std::nullopt;
    return DateText(year, month, day);
  }

  std::optional<std::string> LocalTime() {
    const auto hour = Number<std::int8_t>();
    const auto minute = Number<std::uint8_t>();
    const auto second = Number<std::uint8_t>();
    const auto nanos = Number<std::uint32_t>();
    if (hour == kNullTime<std::int8_t>) return std::nullopt;
    return TimeText(hour, minute, second, nanos);
  }

  ByteReader in_;
  ValueTree& out_;
  bool opaque_ = false;
};

}  // namespace

Outcome TakeValue(const DataType& type, std::string_view& in, ValueTree& out) {
  ValueDecoder decoder(in, out);
  decoder.Decode(type, false);
  if (decoder.outcome() == Outcome::kDecoded) in = decoder.rest();
  return decoder.outcome();
}

bool DecodeValue(const DataType& type, std::string_view bytes, ValueTree& out) {
  ValueDecoder decoder(bytes, out.Clear());
  decoder.Decode(type, true);
  if (decoder.outcome() == Outcome::kDecoded) return decoder.rest().empty();
  out.Clear().AddUndecoded(type, bytes);
  return decoder.outcome() == Outcome::kOpaque;
}

Outcome DecodeElements(const DataType& element, std::string_view list, ValueTree& scratch,
                       FunctionRef<bool(Value)> visit) {
  for (bool first = true; !list.empty(); first = false) {
    if (!first) {
      if (list[0] != kListSeparator) return Outcome::kDamaged;
      list.remove_prefix(1);
    }
    const Outcome outcome = TakeValue(element, list, scratch.Clear());
    if (outcome != Outcome::kDecoded) return outcome;
    if (!visit(scratch.root())) break;
  }
  return Outcome::kDecoded;
}

}  // namespace weir::flink
