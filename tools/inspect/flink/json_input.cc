#include "tools/inspect/flink/json_input.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/check.h"
#include "base/error.h"
#include "serializers/json.h"
#include "serializers/json_text.h"
#include "weir/serializer.h"

namespace weir::flink {
namespace {

Result<std::string> Encoded(TypeKind kind, Json json) {
  std::string encoded;
  WEIR_RETURN_IF_ERROR(EncodeFromJson(Type{kind}, json, encoded));
  return encoded;
}

template <typename T, typename Wide = T>
Result<Wide> FixedOf(TypeKind kind, Json json) {
  WEIR_ASSIGN_OR_RETURN(const std::string encoded, Encoded(kind, json));
  T value{};
  WEIR_CHECK(Decode(encoded, value));
  return Wide{value};
}

}  // namespace

Status Expected(std::string_view what, Json json) {
  return Error(StatusCode::kInvalidArgument, "expected {}, not {}", what,
               Quote(simdjson::minify(json)));
}

bool IsHex(Json json) {
  return json["hex"].is_string() && json.get_object().value_unsafe().size() == 1;
}

Result<bool> BooleanOf(Json json) { return FixedOf<bool>(TypeKind::kBool, json); }

Result<std::int64_t> IntegerOf(Json json, std::int64_t length) {
  if (length == 1) return FixedOf<std::int8_t, std::int64_t>(TypeKind::kI8, json);
  if (length == 2) return FixedOf<std::int16_t, std::int64_t>(TypeKind::kI16, json);
  if (length == 4) return FixedOf<std::int32_t, std::int64_t>(TypeKind::kI32, json);
  return FixedOf<std::int64_t>(TypeKind::kI64, json);
}

Result<std::uint64_t> FloatBitsOf(Json json, std::int64_t length) {
  if (length == sizeof(float)) {
    WEIR_ASSIGN_OR_RETURN(const float narrow, FixedOf<float>(TypeKind::kF32, json));
    return std::uint64_t{std::bit_cast<std::uint32_t>(narrow)};
  }
  WEIR_ASSIGN_OR_RETURN(const double wide, FixedOf<double>(TypeKind::kF64, json));
  return std::bit_cast<std::uint64_t>(wide);
}

Result<std::string> TextOf(Json json) { return Encoded(TypeKind::kString, json); }
Result<std::string> BytesOf(Json json) { return Encoded(TypeKind::kBytes, json); }

Result<std::string> DigitsOf(Json json) {
  if (json.is_int64() || json.is_uint64()) return simdjson::minify(json);
  if (json.is_string()) return TextOf(json);
  // As a double, it may have lost digits already.
  return Expected(R"(a decimal number in quotes, such as "12.50")", json);
}

Result<std::string> UnscaledBytesOf(Json json, std::int32_t precision, std::int32_t scale) {
  WEIR_ASSIGN_OR_RETURN(const std::string text, DigitsOf(json));
  if (std::optional<BigDecimal> number = ParseDecimal(text)) {
    std::string& digits = number->digits;
    std::int64_t zeros = digits.empty() ? 0 : std::int64_t{scale} - number->scale;
    for (; zeros < 0 && digits.ends_with('0'); ++zeros) digits.pop_back();
    if (zeros >= 0 && std::ssize(digits) + zeros <= precision) {
      digits.append(zeros, '0');
      return number->UnscaledBytes();
    }
  }
  return Expected(fmt::format("a number that fits DECIMAL({},{})", precision, scale), json);
}

Result<CivilTime> TimeOf(Json json, TimeForm form) {
  constexpr std::array kExamples = {"2013-01-31", "13:05:09.120", "2013-01-31T13:05:09.120",
                                    "2013-01-31T13:05:09.120Z"};
  if (std::string_view text; json.get(text) == simdjson::SUCCESS) {
    if (const std::optional<CivilTime> time = ParseTime(text, form)) return *time;
  }
  return Expected(fmt::format("a time such as \"{}\"", kExamples.at(static_cast<int>(form))), json);
}

Result<std::int64_t> TicksOf(Json json, Clock clock, std::int64_t length,
                             std::uint32_t* more_nanos) {
  if (clock.form == TimeForm::kTime && json.is_number()) return IntegerOf(json, length);
  WEIR_ASSIGN_OR_RETURN(const CivilTime time, TimeOf(json, clock.form));
  const auto rest =
      static_cast<std::uint32_t>(time.nanos % (kNanosPerSecond / clock.ticks_per_second));
  if (more_nanos != nullptr) *more_nanos = rest;
  if (more_nanos == nullptr && rest != 0) return Expected("a time with fewer decimals", json);
  const std::optional<std::int64_t> ticks = time.Ticks(clock);
  if (ticks && (length == sizeof *ticks || std::in_range<std::int32_t>(*ticks))) return *ticks;
  return Expected("a time nearer to 1970", json);
}

Result<std::size_t> OrdinalOf(Json json, const DataType& type) {
  WEIR_ASSIGN_OR_RETURN(const std::string name, TextOf(json));
  const auto found = std::ranges::find(type.names, name);
  if (found != type.names.end()) return static_cast<std::size_t>(found - type.names.begin());
  return Expected(Printable(fmt::format("one of {}", fmt::join(type.names, ", "))), json);
}

Result<std::vector<Json>> ElementsOf(Json json) {
  simdjson::dom::array array;
  if (json.get(array) != simdjson::SUCCESS) return Expected("an array", json);
  std::vector<Json> elements;
  for (const Json element : array) elements.push_back(element);
  return elements;
}

Result<std::vector<Json>> ElementsOf(Json json, std::size_t count) {
  Result<std::vector<Json>> elements = ElementsOf(json);
  if (elements.ok() && elements->size() == count) return elements;
  return Expected(fmt::format("an array of length {}", count), json);
}

Result<std::vector<Json>> MembersOf(Json json, std::span<const std::string> names,
                                    std::optional<std::string_view> ignored) {
  simdjson::dom::object object;
  if (json.get(object) != simdjson::SUCCESS) return Expected("an object", json);
  std::vector<Json> members(names.size());
  std::vector<bool> given(names.size());
  std::string scratch;
  for (const simdjson::dom::key_value_pair member : object) {
    if (member.key == ignored) continue;
    const auto name = std::ranges::find_if(
        names, [&](const std::string& known) { return JsonKeyOf(known, scratch) == member.key; });
    const auto at = static_cast<std::size_t>(name - names.begin());
    if (at == names.size() || given[at]) {
      return Error(StatusCode::kInvalidArgument, "field {} is {}", Quote(member.key),
                   at == names.size() ? "unknown" : "repeated");
    }
    members[at] = member.value;
    given[at] = true;
  }
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (!given[at]) {
      return Error(StatusCode::kInvalidArgument, "field {} is missing", Quote(names[at]));
    }
  }
  return members;
}

Status ForEachField(const DataType& type, Json json, FunctionRef<Status(std::size_t, Json)> visit,
                    std::optional<std::string_view> ignored) {
  const bool has_names = type.names.size() == type.children.size();
  WEIR_ASSIGN_OR_RETURN(const std::vector<Json> fields,
                        has_names && !json.is_array() ? MembersOf(json, type.names, ignored)
                                                      : ElementsOf(json, type.children.size()));
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (const Status status = visit(i, fields[i]); !status.ok()) {
      return status.WithContext("field " + (has_names ? Quote(type.names[i]) : std::to_string(i)));
    }
  }
  return {};
}

Status ForEachElement(std::span<const Json> elements,
                      FunctionRef<Status(std::size_t, Json)> visit) {
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (const Status status = visit(i, elements[i]); !status.ok()) {
      return status.WithContext(fmt::format("element {}", i));
    }
  }
  return {};
}

Result<RowJson> RowOf(Json json, const DataType& type) {
  static const std::array<std::string, 2> kMembers = {"kind", "fields"};
  static const DataType kKinds = {.names = kRowKinds};
  constexpr std::string_view kPadded = "padded_nulls";
  const auto has = [&](std::string_view name) { return json[name].error() == simdjson::SUCCESS; };
  RowJson row = {{.pads_nulls = type.pads_nulls}, json};
  if (!has("kind") || !has("fields")) return row;
  WEIR_ASSIGN_OR_RETURN(const auto members, MembersOf(json, kMembers, kPadded));
  WEIR_ASSIGN_OR_RETURN(const std::size_t kind, OrdinalOf(members[0], kKinds));
  row.traits.kind = static_cast<std::uint8_t>(kind);
  row.fields = members[1];
  if (has(kPadded)) {
    WEIR_ASSIGN_OR_RETURN(row.traits.pads_nulls, BooleanOf(json[kPadded].value_unsafe()));
  }
  return row;
}

}  // namespace weir::flink
