#include "tools/inspect/flink/value_json.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <limits>

#include "base/check.h"
#include "base/coding.h"
#include "serializers/json.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"
#include "tools/inspect/flink/java_text.h"
#include "weir/serializer.h"

namespace weir::flink {
namespace {

using enum Encoding;

// About 2,400 digits. Longer numbers would be slow to print, and are shown as hex.
constexpr std::size_t kMaxBigNumberBytes = 1024;

// Times stand for null by the least number in their first field.
template <typename T>
constexpr T kNullTime = std::numeric_limits<T>::min();

class ValueWriter {
 public:
  ValueWriter(std::string_view bytes, std::string& out) : in_(bytes), out_(out) {}

  std::string_view rest() const { return in_.rest(); }
  Outcome outcome() const {
    if (in_.ok()) return Outcome::kDecoded;
    return opaque_ ? Outcome::kOpaque : Outcome::kDamaged;
  }

  // `last` says that the value ends where the bytes do.
  void Write(const DataType& type, bool last) {
    switch (type.encoding) {
      case Encoding::kOpaque:
        return last ? AppendJsonHex(in_.Bytes(rest().size()), out_) : GiveUp();
      case kList:
        return List(type.children[0]);
      case kNullIfSet:
      case kNullIfClear:
        if (Flag() == (type.encoding == kNullIfClear)) return Write(type.children[0], last);
        if (type.length > 0) in_.Bytes(type.length - 1);
        return Null();
      case kFields:
        return Fields(type, last);
      case kPojo:
        return Pojo(type, last);
      case kRow:
        return Row(type, last);
      case kEither: {
        const std::size_t side = Flag() ? 0 : 1;
        out_ += '{';
        Key(type.names[side]);
        Write(type.children[side], last);
        out_ += '}';
        return;
      }
      default:
        return Scalar(type);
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

  void Null() { out_ += "null"; }
  void Text(const std::optional<std::string>& text) {
    text ? AppendJsonString(*text, out_) : Null();
  }
  void Key(std::string_view name) {
    std::string scratch;
    AppendJsonString(JsonKeyOf(name, scratch), out_);
    out_ += ':';
  }

  void List(const DataType& element) {
    const auto count = Number<std::int32_t>();
    Expect(count >= 0);
    out_ += '[';
    for (std::int32_t i = 0; i < count && in_.ok(); ++i) {
      if (i > 0) out_ += ',';
      const std::size_t before = rest().size();
      Write(element, false);
      if (rest().size() == before) GiveUp();  // Or four bytes could ask for gigabytes of text.
    }
    out_ += ']';
  }

  void Fields(const DataType& type, bool last) {
    const bool named = !type.names.empty() || type.encoding == kPojo;
    out_ += named ? '{' : '[';
    for (std::size_t i = 0; i < type.children.size() && in_.ok(); ++i) {
      if (i > 0) out_ += ',';
      if (named) Key(type.names[i]);
      Write(type.children[i], last && i + 1 == type.children.size());
    }
    out_ += named ? '}' : ']';
  }

  void Pojo(const DataType& type, bool last) {
    constexpr std::uint8_t kIsNull = 1, kIsOwnClass = 2, kIsSubclass = 4, kIsTaggedSubclass = 8;
    const auto flags = Number<std::uint8_t>();
    if (flags == kIsNull) return Null();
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
    out_ += fmt::format(R"({{"kind":"{}","fields":[)", kKinds[bit(0) + 2 * bit(1)]);
    for (std::size_t i = 0; i < type.children.size() && in_.ok(); ++i) {
      if (i > 0) out_ += ',';
      const bool is_null = bit(kKindBits + i) != 0;
      is_null ? Null() : Write(type.children[i], last && i + 1 == type.children.size());
    }
    out_ += "]}";
  }

  void Scalar(const DataType& type) {
    switch (type.encoding) {
      case kNothing:
      case kFiller:
        in_.Bytes(type.length);
        return Null();
      case kBoolean:
        out_ += Flag() ? "true" : "false";
        return;
      case kInteger:
        return Integer(type.length);
      case kFloat:
        if (type.length == sizeof(float)) return Float<float, std::uint32_t>(TypeKind::kF32);
        return Float<double, std::uint64_t>(TypeKind::kF64);
      case kChar:
        return Text(FromUtf16(std::u16string(1, Number<char16_t>())));
      case kString:
      case kStringValue:
        return Text(String(type.encoding == kString));
      case kUtf8:
        return AppendJsonString(in_.Bytes(Number<std::uint32_t>()), out_);
      case kBytes:
        return AppendJsonHex(in_.Bytes(Number<std::uint32_t>()), out_);
      case kBigInteger:
      case kBigDecimal:
        return Text(BigNumber(type.encoding == kBigDecimal));
      case kEnum: {
        const auto ordinal = Number<std::uint32_t>();
        Expect(ordinal < type.names.size());
        if (in_.ok()) Text(type.names[ordinal]);
        return;
      }
      default:
        return Text(Time(type.encoding));
    }
  }

  void Integer(std::int64_t length) {
    std::uint64_t bits = 0;
    for (const char c : in_.Bytes(length)) bits = bits << 8 | static_cast<unsigned char>(c);
    const std::int64_t unused = 64 - 8 * length;
    const fmt::format_int digits(static_cast<std::int64_t>(bits << unused) >> unused);
    AppendJsonInteger({digits.data(), digits.size()}, out_);
  }

  // By way of Weir's encoding, to look like the floats of any other dump.
  template <typename T, typename Bits>
  void Float(TypeKind kind) {
    std::string encoded;
    Encode(std::bit_cast<T>(Number<Bits>()), encoded);
    WEIR_CHECK(weir::AppendAsJson(Type{kind}, encoded, out_).ok());
  }

  std::optional<std::string> String(bool nullable) {
    std::uint64_t count = in_.Varint();
    if (nullable && count-- == 0) return std::nullopt;
    std::u16string units;
    while (units.size() < count && in_.ok()) {
      const std::uint64_t unit = in_.Varint();
      Expect(unit <= 0xFFFF);
      units += static_cast<char16_t>(unit);
    }
    return FromUtf16(units);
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
  std::string& out_;
  bool opaque_ = false;
};

}  // namespace

Outcome TakeAsJson(const DataType& type, std::string_view& in, std::string& out) {
  const std::size_t start = out.size();
  ValueWriter writer(in, out);
  writer.Write(type, false);
  if (writer.outcome() == Outcome::kDecoded) {
    in = writer.rest();
  } else {
    out.resize(start);
  }
  return writer.outcome();
}

bool AppendAsJson(const DataType& type, std::string_view bytes, std::string& out) {
  const std::size_t start = out.size();
  ValueWriter writer(bytes, out);
  writer.Write(type, true);
  if (writer.outcome() == Outcome::kDecoded && writer.rest().empty()) return true;
  out.resize(start);
  if (writer.outcome() != Outcome::kOpaque) return false;
  AppendJsonHex(bytes, out);
  return true;
}

}  // namespace weir::flink
