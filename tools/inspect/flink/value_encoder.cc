#include "tools/inspect/flink/value_encoder.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/coding.h"
#include "base/error.h"
#include "tools/inspect/flink/avro_values.h"
#include "tools/inspect/flink/binary_encoder.h"
#include "tools/inspect/flink/binary_layout.h"
#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/flink/json_input.h"

namespace weir::flink {
namespace {

using enum Encoding;

// Whether {"hex":"..."} is one of the type's values, or else stands for all that was written.
bool HasHexValues(const DataType& type) {
  switch (type.encoding) {
    case kNullIfSet:
    case kNullIfClear:
      return HasHexValues(type.children[0]);
    case kFields:
    case kPojo:
      return type.names.size() == 1 && type.names[0] == "hex";
    case kList:
    case kMaskedList:
    case kTagged:
    case kRow:
    case kEither:
    case kBigInteger:
    case kBigDecimal:
      return false;
    default:
      return true;
  }
}

class ValueEncoder {
 public:
  explicit ValueEncoder(std::string& out) : out_(out) {}

  Status EncodeWhole(const DataType& type, Json json) {
    return IsHex(json) && !HasHexValues(type) ? Append(BytesOf(json)) : Encode(type, json);
  }

 private:
  Status Encode(const DataType& type, Json json) {
    switch (type.encoding) {
      case kOpaque:
        return Append(BytesOf(json)).WithContext("only Java can write a " + Printable(type.name));
      case kList:
        return List(type, json);
      case kNullIfSet:
      case kNullIfClear:
        Number(json.is_null() == (type.encoding == kNullIfSet) ? 1 : 0, 1);
        if (!json.is_null()) return Encode(type.children[0], json);
        if (type.length > 0) out_.append(type.length - 1, '\0');
        return {};
      case kFields:
        return Fields(type, json);
      case kPojo:
        return Pojo(type, json);
      case kRow:
        return Row(type, json);
      case kEither:
        return Either(type, json);
      case kTagged:
        return Tagged(type, json);
      case kMaskedList:
        return MaskedList(type, json);
      case kAvro:
        return EncodeAvro(*type.avro, json, out_);
      default:
        return IsOfSql(type.encoding) ? Sql(type, json) : Leaf(type, json);
    }
  }

  void Number(std::integral auto number, std::int64_t length) {
    while (length-- > 0)
      out_ += static_cast<char>(static_cast<std::uint64_t>(number) >> 8 * length);
  }

  template <typename T>
  Status Number(const Result<T>& number, std::int64_t length) {
    if (number.ok()) Number(*number, length);
    return number.status();
  }

  Status Append(const Result<std::string>& bytes) {
    if (bytes.ok()) out_ += *bytes;
    return bytes.status();
  }

  Status Sized(const Result<std::string>& bytes) {
    if (bytes.ok()) Number(bytes->size(), 4);
    return Append(bytes);
  }

  Status List(const DataType& type, Json json) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<Json> elements, ElementsOf(json));
    Number(elements.size(), 4);
    return ForEachElement(
        elements, [&](std::size_t, Json element) { return Encode(type.children[0], element); });
  }

  // Returns where it starts.
  std::size_t AddMask(std::size_t bits) {
    out_.append((bits + 7) / 8, '\0');
    return out_.size() - (bits + 7) / 8;
  }

  void SetBit(std::size_t mask, std::size_t bit) {
    char& byte = out_[mask + bit / 8];
    byte = static_cast<char>(byte | 0x80 >> bit % 8);
  }

  Status Masked(const DataType& type, Json json, std::size_t mask, std::size_t bit) {
    if (json.is_null()) SetBit(mask, bit);
    return json.is_null() ? Status() : Encode(type, json);
  }

  Status MaskedList(const DataType& type, Json json) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<Json> elements, ElementsOf(json));
    Number(elements.size(), 4);
    const std::size_t mask = AddMask(elements.size());
    return ForEachElement(elements, [&](std::size_t i, Json element) {
      return Masked(type.children[0], element, mask, i);
    });
  }

  Status Fields(const DataType& type, Json json, std::optional<std::string_view> ignored = {}) {
    const auto encode = [&](std::size_t i, Json field) { return Encode(type.children[i], field); };
    return ForEachField(type, json, encode, ignored);
  }

  Status Pojo(const DataType& type, Json json) {
    const auto start = [&](PojoForm form) { out_ += static_cast<char>(form); };
    std::string_view name;
    if (json[kClassMember].get(name) != simdjson::SUCCESS || name == type.name) {
      start(json.is_null() ? PojoForm::kNull : PojoForm::kOwnClass);
      return json.is_null() ? Status() : Fields(type, json, kClassMember);
    }
    const auto subclass = std::ranges::find(type.subclasses, name, &DataType::name);
    if (subclass == type.subclasses.end() || subclass->encoding != kPojo) {
      return Error(StatusCode::kInvalidArgument, "the state records no subclass {} of {}",
                   Quote(name), Quote(type.name));
    }
    const auto at = static_cast<std::size_t>(subclass - type.subclasses.begin());
    if (at < type.registered_subclasses) {
      start(PojoForm::kRegisteredSubclass);
      Number(at, 1);
    } else {
      start(PojoForm::kNamedSubclass);
      Number(name.size(), 2);
      out_ += name;
    }
    return Pojo(*subclass, json);
  }

  Status Tagged(const DataType& type, Json json) {
    std::string forms;
    for (std::size_t tag = 0; tag < type.children.size(); ++tag) {
      const DataType& form = type.children[tag];
      if (form.names.empty()) continue;
      if (MembersOf(json, form.names).ok()) {
        Number(tag, 1);
        return Fields(form, json);
      }
      forms += fmt::format(" {{{}}}", fmt::join(form.names, ","));
    }
    return Expected("an object with the members of one of" + forms, json);
  }

  Status Either(const DataType& type, Json json) {
    const std::size_t side = json[type.names[0]].error() == simdjson::SUCCESS ? 0 : 1;
    WEIR_ASSIGN_OR_RETURN(const auto members, MembersOf(json, {&type.names[side], 1}));
    Number(1 - side, 1);
    return Encode(type.children[side], members[0]).WithContext("field " + Quote(type.names[side]));
  }

  Status Row(const DataType& type, Json json) {
    static const std::array<std::string, 2> kMembers = {"kind", "fields"};
    static const DataType kKinds = {.names = kRowKinds};
    WEIR_ASSIGN_OR_RETURN(const auto members, MembersOf(json, kMembers));
    WEIR_ASSIGN_OR_RETURN(const std::size_t kind, OrdinalOf(members[0], kKinds));
    const std::size_t mask = AddMask(2 + type.children.size());
    if ((kind & 1) != 0) SetBit(mask, 0);
    if ((kind & 2) != 0) SetBit(mask, 1);
    return ForEachField(type, members[1], [&](std::size_t i, Json field) {
      return Masked(type.children[i], field, mask, 2 + i);
    });
  }

  Status Sql(const DataType& type, Json json) {
    if (const std::size_t length = SlotBytes(type); IsWithinSlot(type)) {
      return Number(SlotBitsOf(type, json), static_cast<std::int64_t>(length));
    }
    if (IsTimestamp(type)) {
      std::uint32_t nanos = 0;
      WEIR_RETURN_IF_ERROR(Number(TicksOf(json, ClockOf(type), 8, &nanos), 8));
      Number(nanos, 4);
      return {};
    }
    if (type.encoding != kVariant) return Sized(ContentOf(type, json));
    WEIR_ASSIGN_OR_RETURN(const std::string content, ContentOf(type, json));
    ByteReader parts(content);
    const std::string_view metadata = parts.Bytes(parts.BigEndian<std::uint32_t>());
    Number(parts.rest().size(), 4);
    Number(metadata.size(), 4);
    out_.append(parts.rest()).append(metadata);
    return {};
  }

  Status Leaf(const DataType& type, Json json) {
    switch (type.encoding) {
      case kNothing:
      case kFiller:
        Number(type.name == "Tuple0" ? 42 : 0, type.length);
        return json.is_null() ? Status() : Expected("null", json);
      case kBoolean:
        return Number(BooleanOf(json), 1);
      case kInteger:
        return Number(IntegerOf(json, type.length), type.length);
      case kSortedLong: {
        WEIR_ASSIGN_OR_RETURN(const std::int64_t number, IntegerOf(json, type.length));
        AppendTime(number, out_);
        return {};
      }
      case kFloat:
        return Number(FloatBitsOf(json, type.length), type.length);
      case kChar:
      case kString:
      case kStringValue:
        return String(type.encoding, json);
      case kUtf8:
        return Sized(TextOf(json));
      case kBytes:
        return Sized(BytesOf(json));
      case kBigInteger:
      case kBigDecimal:
        return BigNumber(type.encoding == kBigDecimal, json);
      case kEnum:
        return Number(OrdinalOf(json, type), 4);
      default:
        return json.is_null() ? NullTime(type.encoding) : Time(type.encoding, json);
    }
  }

  Status String(Encoding encoding, Json json) {
    if (encoding == kString && json.is_null()) return Append(std::string(1, '\0'));
    WEIR_ASSIGN_OR_RETURN(const std::string text, TextOf(json));
    const std::optional<std::u16string> units = ToUtf16(text);
    if (!units) return Expected("a string", json);
    if (encoding == kChar) {
      if (units->size() != 1) return Expected("one character", json);
      Number(units->front(), 2);
      return {};
    }
    AppendVarint(units->size() + (encoding == kString ? 1 : 0), out_);
    for (const char16_t unit : *units) AppendVarint(unit, out_);
    return {};
  }

  Status BigNumber(bool has_scale, Json json) {
    if (json.is_null()) return Append(std::string(4, '\0'));
    WEIR_ASSIGN_OR_RETURN(const std::string digits, DigitsOf(json));
    const std::optional<BigDecimal> number = ParseDecimal(digits);
    if (!number || (!has_scale && number->scale != 0)) {
      return Expected(has_scale ? "a decimal number" : "an integer", json);
    }
    const std::string bytes = number->UnscaledBytes();
    const std::size_t common =
        bytes.size() == 1 ? kCommonBigNumbers.find(bytes) : std::string::npos;
    Number(common == std::string::npos ? bytes.size() + 4 : common + 1, 4);
    if (common == std::string::npos) out_ += bytes;
    if (has_scale) Number(number->scale, 4);
    return {};
  }

  Status NullTime(Encoding encoding) {
    const auto least = [&](std::initializer_list<int> lengths) {
      for (const int length : lengths) Number(std::uint64_t{1} << (8 * length - 1), length);
    };
    if (encoding == kLocalDate || encoding == kLocalDateTime) least({4, 2});
    if (encoding == kLocalTime || encoding == kLocalDateTime) least({1, 2, 4});
    if (encoding == kEpochMillis || encoding == kSqlTimestamp) least({8});
    if (encoding == kSqlTimestamp) Number(0, 4);
    if (encoding == kInstant) least({8, 4});
    return {};
  }

  Status Time(Encoding encoding, Json json) {
    const TimeForm form = encoding == kLocalDate       ? TimeForm::kDate
                          : encoding == kLocalTime     ? TimeForm::kTime
                          : encoding == kLocalDateTime ? TimeForm::kDateAndTime
                                                       : TimeForm::kInstant;
    WEIR_ASSIGN_OR_RETURN(const CivilTime time, TimeOf(json, form));
    if (form == TimeForm::kInstant) return Instant(encoding, time, json);
    if (form != TimeForm::kTime) {
      Number(time.second.year(), 4);
      for (const int part : {time.second.month(), time.second.day()}) Number(part, 1);
    }
    if (form != TimeForm::kDate) {
      const absl::CivilSecond at = time.second;
      for (const int part : {at.hour(), at.minute(), at.second()}) Number(part, 1);
      Number(time.nanos, 4);
    }
    return {};
  }

  Status Instant(Encoding encoding, const CivilTime& time, Json json) {
    const Clock clock = {TimeForm::kInstant, encoding == kInstant ? 1 : 1000};
    std::uint32_t unused = 0;
    WEIR_RETURN_IF_ERROR(
        Number(TicksOf(json, clock, 8, encoding == kEpochMillis ? nullptr : &unused), 8));
    if (encoding != kEpochMillis) Number(time.nanos, 4);
    return {};
  }

  std::string& out_;
};

}  // namespace

Status EncodeValue(const DataType& type, simdjson::dom::element json, std::string& out) {
  const std::size_t start = out.size();
  Status status = ValueEncoder(out).EncodeWhole(type, json);
  if (!status.ok()) out.resize(start);
  return status;
}

}  // namespace weir::flink
