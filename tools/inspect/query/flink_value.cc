#include "tools/inspect/query/flink_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "serializers/decimal.h"
#include "serializers/scalar_text.h"
#include "weir/serializer.h"

namespace weir::query {
namespace {

using flink::DataType;
using Json = simdjson::dom::element;
using enum flink::Encoding;

// A scalar as a command line would have it.
std::string Unquoted(Json json) {
  std::string_view text;
  return json.get(text) == simdjson::SUCCESS ? std::string(text) : simdjson::minify(json);
}

std::optional<double> ParseDouble(std::string_view text) {
  std::string encoded;
  double number = 0;
  const bool valid = ParseScalar(TypeKind::kF64, text, encoded).ok() && Decode(encoded, number);
  return valid ? std::optional(number) : std::nullopt;
}

// In a form whose text orders as the times do, however many digits their fractions have.
std::optional<std::string_view> ParseTime(std::string_view text) {
  const bool is_year = text.size() == 4 && Decimal::Parse(text);
  const std::size_t separator = text.find_first_not_of("0123456789");
  if (!is_year && (separator == 0 || separator != text.find_first_of("-:") || separator > 4)) {
    return std::nullopt;
  }
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (text.find('.') == std::string_view::npos) return text;
  text = text.substr(0, text.find_last_not_of('0') + 1);
  return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

std::optional<std::string> ParseBytes(std::string_view hex) {
  std::string bytes;
  return ParseHex(hex, bytes) ? std::optional(bytes) : std::nullopt;
}

template <typename T>
std::optional<std::partial_ordering> Order(const std::optional<T>& a, const std::optional<T>& b) {
  return a && b ? std::optional<std::partial_ordering>(*a <=> *b) : std::nullopt;
}

// Flink SQL's rows, arrays and maps are stored like byte arrays.
bool IsByteArray(const DataType& type) { return type.name == "BytePrimitiveArray"; }

const DataType* FirstOpaque(const DataType& type) {
  if (type.encoding == kOpaque) return &type;
  for (const DataType& child : type.children) {
    if (const DataType* opaque = FirstOpaque(child)) return opaque;
  }
  return nullptr;
}

bool IsText(flink::Encoding encoding) {
  return encoding == kChar || encoding == kString || encoding == kStringValue ||
         encoding == kUtf8 || encoding == kEnum;
}

}  // namespace

FlinkValue::FlinkValue(const DataType& type, Json json) : type_(&type), json_(json) {
  while (type_->encoding == kNullIfSet || type_->encoding == kNullIfClear) {
    type_ = &type_->children.front();
  }
}

std::optional<std::string_view> FlinkValue::hex() const {
  std::string_view digits;
  if (json_["hex"].get(digits) != simdjson::SUCCESS) return std::nullopt;
  const bool is_a_field = std::ranges::count(type_->names, "hex") > 0 &&
                          type_->names.size() == json_.get_object().value_unsafe().size();
  return is_a_field ? std::nullopt : std::optional(digits);
}

std::optional<std::string_view> FlinkValue::undecoded() const {
  return IsText(type_->encoding) || IsByteArray(*type_) ? std::nullopt : hex();
}

std::string FlinkValue::UndecodedSerializer() const {
  if (const DataType* opaque = FirstOpaque(*type_)) return opaque->name;
  return type_->encoding == kPojo ? "a subclass of " + type_->name : type_->name;
}

FlinkValue FlinkValue::Unstamped() const {
  return type_->name.starts_with("Ttl<") ? Follow("value").value_or(*this) : *this;
}

std::optional<FlinkValue> FlinkValue::Part(std::string_view name) const {
  const std::vector<DataType>& children = type_->children;
  Json json;
  if (json_.is_array()) {
    std::size_t position = 0;
    const auto [end, error] = std::from_chars(name.begin(), name.end(), position);
    const bool found = error == std::errc() && end == name.end() &&
                       json_.at(position).get(json) == simdjson::SUCCESS;
    if (!found) return std::nullopt;
    return FlinkValue(children[type_->encoding == kList ? 0 : position], json);
  }
  if (json_[name].get(json) != simdjson::SUCCESS) return std::nullopt;
  if (type_->encoding == kRow) {
    static const DataType kKindOfRow{kString, "String"};
    return FlinkValue(name == "kind" ? kKindOfRow : *type_, json);
  }
  const auto field = std::ranges::find(type_->names, name);
  if (field == type_->names.end()) return std::nullopt;
  return FlinkValue(children[field - type_->names.begin()], json);
}

std::optional<FlinkValue> FlinkValue::Follow(std::string_view path) const {
  if (path.empty() || undecoded()) return *this;
  if (is_null()) return type_->children.empty() ? std::nullopt : std::optional(*this);
  const std::string_view step = path.substr(0, path.find('.'));
  const std::optional<FlinkValue> part = has_parts() ? Part(step) : std::nullopt;
  return part ? part->Follow(path.substr(std::min(path.size(), step.size() + 1))) : std::nullopt;
}

bool FlinkValue::has_parts() const { return json_.is_array() || (json_.is_object() && !hex()); }

std::vector<std::pair<std::string, FlinkValue>> FlinkValue::Parts() const {
  std::vector<std::pair<std::string, FlinkValue>> parts;
  const auto add = [&](std::string name) {
    const std::optional<FlinkValue> part = Part(name);
    if (part) parts.emplace_back(std::move(name), *part);
    return part.has_value();
  };
  if (simdjson::dom::object object; json_.get(object) == simdjson::SUCCESS) {
    for (const auto member : object) add(std::string(member.key));
  }
  for (bool more = json_.is_array(); more;) more = add(std::to_string(parts.size()));
  return parts;
}

std::optional<std::string> FlinkValue::text() const {
  if (!IsText(type_->encoding) || is_null()) return std::nullopt;
  const std::optional<std::string_view> digits = hex();
  return digits ? ParseBytes(*digits) : Unquoted(json_);
}

std::optional<std::partial_ordering> FlinkValue::CompareWith(std::string_view operand) const {
  if (const std::optional<std::string> bytes = text()) return *bytes <=> operand;
  if (is_null() || has_parts()) return std::nullopt;
  const std::string value = Unquoted(json_);
  switch (type_->encoding) {
    case kBoolean:
      if (operand != "true" && operand != "false") return std::nullopt;
      return value <=> operand;
    case kInteger:
    case kBigInteger:
    case kBigDecimal:
      return Order(Decimal::Parse(value), Decimal::Parse(operand));
    case kFloat:
      if (value.starts_with("NaN") && operand == "NaN") return std::partial_ordering::equivalent;
      return Order(ParseDouble(value), ParseDouble(operand));
    case kBytes:
      return Order(ParseBytes(hex().value_or("")), ParseBytes(operand));
    default:
      return Order(std::optional(ParseTime(value).value_or(value)), ParseTime(operand));
  }
}

}  // namespace weir::query
