#include "tools/inspect/flink/value_decoder.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/coding.h"
#include "tools/inspect/flink/avro_values.h"
#include "tools/inspect/flink/binary_decoder.h"
#include "tools/inspect/flink/binary_layout.h"
#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/flink/state_stream.h"

namespace weir::flink {
namespace {

using enum Encoding;

// Times stand for null by the least number in their first field.
template <typename T>
constexpr T kNullTime = std::numeric_limits<T>::min();

// A Row is shown as an object with these members.
const std::string kKindMember = "kind";
const std::string kFieldsMember = "fields";
const DataType kTypeOfText = {kString, "String"};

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
      case kTagged:
        return Tagged(type, last);
      case kMaskedList:
        return MaskedList(type);
      case kAvro:
        return Avro(type);
      default:
        return IsOfSql(type.encoding) ? Sql(type) : Leaf(type);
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

  void MaskedList(const DataType& type) {
    const std::uint64_t count = Number<std::uint32_t>();
    const std::string_view mask = in_.Bytes((count + 7) / 8);
    const std::size_t list = out_.Open(type, Shape::kArray);
    for (std::size_t i = 0; i < count && in_.ok(); ++i) {
      IsSet(mask, i) ? out_.AddNull(type.children[0]) : Decode(type.children[0], false);
    }
    out_.Close(list);
  }

  static bool IsSet(std::string_view mask, std::size_t bit) {
    return (mask[bit / 8] & 0x80 >> bit % 8) != 0;
  }

  void Fields(const DataType& type, bool last, bool names_class = false) {
    const bool named = !type.names.empty() || type.encoding == kPojo;
    const std::size_t fields = out_.Open(type, named ? Shape::kObject : Shape::kArray);
    if (names_class) {
      out_.Name(kClassMember);
      Text(kTypeOfText, kTextType, type.name);
    }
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

  void Tagged(const DataType& type, bool last) {
    const auto tag = Number<std::uint8_t>();
    Expect(tag < type.children.size() && !type.children[tag].names.empty());
    if (in_.ok()) Fields(type.children[tag], last);
  }

  void Pojo(const DataType& type, bool last, bool is_subclass = false) {
    const auto form = static_cast<PojoForm>(Number<std::uint8_t>());
    if (form == PojoForm::kNull) return out_.AddNull(type);
    if (form == PojoForm::kOwnClass) return Fields(type, last, is_subclass);
    Expect(form == PojoForm::kNamedSubclass || form == PojoForm::kRegisteredSubclass);
    const std::vector<DataType>& known = type.subclasses;
    std::size_t at = 0;
    if (form == PojoForm::kNamedSubclass) {
      const std::string_view name = in_.Bytes(Number<std::uint16_t>());
      at = std::ranges::find(known, name, &DataType::name) - known.begin();
    } else if (at = Number<std::uint8_t>(); at >= type.registered_subclasses) {
      return GiveUp();
    }
    if (at == known.size() || known[at].encoding != kPojo) return GiveUp();
    Pojo(known[at], last, true);
  }

  void Avro(const DataType& type) {
    std::string_view bytes = rest();
    const Outcome outcome = TakeAvro(*type.avro, bytes, out_);
    if (outcome == Outcome::kOpaque) return GiveUp();
    Expect(outcome == Outcome::kDecoded);
    in_.Bytes(rest().size() - bytes.size());
  }

  void Sql(const DataType& type) {
    switch (type.encoding) {
      case kSqlDate:
      case kSqlTime:
        return out_.AddTime(type, Number<std::int32_t>(), ClockOf(type));
      case kSqlDateTime:
      case kSqlInstant: {
        const auto millis = Number<std::int64_t>();
        const auto nanos = IsLong(type) ? Number<std::uint32_t>() : 0;
        Expect(nanos < kNanosPerMilli);
        return out_.AddTime(type, millis, ClockOf(type), nanos);
      }
      case kVariant: {
        const auto value_size = Number<std::uint32_t>();
        const auto metadata_size = Number<std::uint32_t>();
        const std::string_view value = in_.Bytes(value_size);
        std::string content;
        AppendBigEndian(metadata_size, content);
        content.append(in_.Bytes(metadata_size)).append(value);
        return Expect(DecodeContent(type, content, out_));
      }
      default:
        if (type.encoding != kSqlDecimal || IsLong(type)) {
          return Expect(DecodeContent(type, SizedBytes(), out_));
        }
        return Text(type, kBigNumberType, PlainDecimalText(Number<std::int64_t>(), type.scale));
    }
  }

  void Row(const DataType& type, bool last) {
    constexpr std::size_t kKindBits = 2;
    const std::string_view mask = in_.Bytes((kKindBits + type.children.size() + 7) / 8);
    if (!in_.ok()) return;
    const std::size_t row = out_.Open(type, Shape::kObject);
    out_.Name(kKindMember);
    out_.AddScalar(kTypeOfText, kTextType) +=
        kRowKinds[(IsSet(mask, 0) ? 1 : 0) + (IsSet(mask, 1) ? 2 : 0)];
    out_.Name(kFieldsMember);
    const std::size_t fields = out_.Open(type, Shape::kArray);
    for (std::size_t i = 0; i < type.children.size() && in_.ok(); ++i) {
      const DataType& field = type.children[i];
      const bool is_null = IsSet(mask, kKindBits + i);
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
        return out_.AddBoolean(type, Flag());
      case kInteger:
        return out_.AddInteger(type, SignedNumber(in_.Bytes(type.length)));
      case kSortedLong:
        return out_.AddInteger(type, in_.Time());
      case kFloat:
        if (type.length == sizeof(float)) {
          return out_.AddFloat(type, std::bit_cast<float>(Number<std::uint32_t>()));
        }
        return out_.AddFloat(type, std::bit_cast<double>(Number<std::uint64_t>()));
      case kChar:
        return Text(type, kTextType, FromUtf16(std::u16string(1, Number<char16_t>())));
      case kString:
      case kStringValue:
        return String(type);
      case kUtf8:
        return Text(type, kTextType, SizedBytes());
      case kBytes:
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

  void Text(const DataType& type, ScalarType scalar, std::optional<std::string_view> text) {
    if (!text) return out_.AddNull(type);
    out_.AddScalar(type, scalar) += *text;
  }

  std::string_view SizedBytes() { return in_.Bytes(Number<std::uint32_t>()); }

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
    const auto size = Number<std::uint32_t>();
    if (size == 0) return std::nullopt;
    const std::string_view bytes =
        size < 4 ? kCommonBigNumbers.substr(size - 1, 1) : in_.Bytes(size - 4);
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

bool AddValue(const DataType& type, std::string_view bytes, ValueTree& out) {
  const ValueTree::Mark start = out.mark();
  ValueDecoder decoder(bytes, out);
  decoder.Decode(type, true);
  if (decoder.outcome() == Outcome::kDecoded) return decoder.rest().empty();
  out.Rewind(start).AddUndecoded(type, bytes);
  return decoder.outcome() == Outcome::kOpaque;
}

bool DecodeValue(const DataType& type, std::string_view bytes, ValueTree& out) {
  return AddValue(type, bytes, out.Clear());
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
