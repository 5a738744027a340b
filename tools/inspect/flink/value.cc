#include "tools/inspect/flink/value.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "serializers/json_text.h"
#include "serializers/scalar_text.h"
#include "weir/serializer.h"

namespace weir::flink {
namespace {

const DataType* FirstOpaque(const DataType& type) {
  if (type.encoding == Encoding::kOpaque) return &type;
  for (const DataType& child : type.children) {
    if (const DataType* opaque = FirstOpaque(child)) return opaque;
  }
  return nullptr;
}

void AppendParts(const Value& value, std::string& out) {
  const bool named = value.shape() == Shape::kObject;
  std::string scratch;
  out += named ? '{' : '[';
  for (bool first = true; const Value part : value) {
    if (!std::exchange(first, false)) out += ',';
    if (named) {
      AppendJsonString(JsonKeyOf(part.name(), scratch), out);
      out += ':';
    }
    AppendJson(part, out);
  }
  out += named ? '}' : ']';
}

void AppendRow(const Value& row, std::string& out) {
  const RowTraits traits = row.row_traits();
  if (IsShownAsItsFields(row.type(), traits)) return AppendParts(row, out);
  out += R"({"kind":")" + kRowKinds[traits.kind] + R"(","fields":)";
  AppendParts(row, out);
  if (traits.pads_nulls != row.type().pads_nulls) {
    out += traits.pads_nulls ? R"(,"padded_nulls":true)" : R"(,"padded_nulls":false)";
  }
  out += '}';
}

}  // namespace

bool IsShownAsItsFields(const DataType& row, RowTraits traits) {
  const auto has = [&](std::string_view name) { return std::ranges::count(row.names, name) > 0; };
  return traits == RowTraits{.pads_nulls = row.pads_nulls} && !(has("kind") && has("fields"));
}

const std::string& ValueTree::Keep(std::string_view name) {
  if (!kept_names_) kept_names_ = std::make_shared<std::deque<std::string>>();
  return kept_names_->emplace_back(name);
}

void ValueTree::AddBoolean(const DataType& type, bool value) {
  Encode(value, AddScalar(type, {TypeKind::kBool}));
}

void ValueTree::AddInteger(const DataType& type, std::int64_t value) {
  Encode(value, AddScalar(type, {TypeKind::kI64}));
}

void ValueTree::AddFloat(const DataType& type, float value) {
  Encode(value, AddScalar(type, {TypeKind::kF32}));
}

void ValueTree::AddFloat(const DataType& type, double value) {
  Encode(value, AddScalar(type, {TypeKind::kF64}));
}

void ValueTree::AddTime(const DataType& type, std::int64_t ticks, Clock clock,
                        std::uint32_t more_nanos) {
  const std::optional<std::string> text = TicksText(ticks, clock, more_nanos);
  if (!text) return AddInteger(type, ticks);
  AddScalar(type, kTimeType) += *text;
}

std::size_t Value::CountParts() const {
  std::size_t count = 0;
  for (Iterator part = begin(); part != end(); ++part) ++count;
  return count;
}

const DataType& Value::type() const {
  const DataType* type = node().type;
  while (type->encoding == Encoding::kNullIfSet || type->encoding == Encoding::kNullIfClear) {
    type = &type->children.front();
  }
  return *type;
}

std::string_view Value::bytes() const {
  const bool is_last = at_ + 1 == tree_->nodes_.size();
  const char* all = tree_->bytes_.data();
  return {all + node().first_byte,
          all + (is_last ? tree_->bytes_.size() : tree_->nodes_[at_ + 1].first_byte)};
}

Scalar Value::Comparable(std::string& scratch) const {
  const TypeKind encoding = node().scalar.encoding;
  if (!IsFloat(encoding)) return scalar();
  std::string shown;
  AppendFixedAsText(encoding, bytes(), shown);
  if (!shown.starts_with("NaN")) return scalar();
  scratch.clear();
  WEIR_CHECK(ParseScalar(encoding, "NaN", scratch).ok());
  return {node().scalar, scratch};
}

std::string Value::UndecodedSerializer() const {
  if (const DataType* opaque = FirstOpaque(type())) return opaque->name;
  return type().encoding == Encoding::kPojo ? "a subclass of " + type().name : type().name;
}

std::optional<Value> Value::FindPart(std::string_view name_or_position) const {
  if (shape() == Shape::kObject) {
    for (const Value part : *this) {
      if (part.name() == name_or_position) return part;
    }
    // Only some of a job's rows have names, so positions serve for all.
    if (type().encoding != Encoding::kSqlRow) return std::nullopt;
  }
  std::size_t position = 0;
  const char* last = name_or_position.data() + name_or_position.size();
  const auto [stop, error] = std::from_chars(name_or_position.data(), last, position);
  if (error != std::errc() || stop != last) return std::nullopt;
  for (const Value part : *this) {
    if (position-- == 0) return part;
  }
  return std::nullopt;
}

std::optional<Value> Value::Follow(std::string_view path) const {
  if (path.empty() || is_undecoded()) return *this;
  if (is_null()) return type().children.empty() ? std::nullopt : std::optional(*this);
  const std::string_view step = path.substr(0, path.find('.'));
  const std::optional<Value> part = FindPart(step);
  return part ? part->Follow(path.substr(std::min(path.size(), step.size() + 1))) : std::nullopt;
}

Value Value::Unstamped() const {
  return type().name.starts_with("Ttl<") ? Follow("value").value_or(*this) : *this;
}

void AppendJson(const Value& value, std::string& out) {
  switch (value.shape()) {
    case Shape::kNull:
      out += "null";
      return;
    case Shape::kScalar:
      return AppendJson(value.scalar(), out);
    case Shape::kUndecoded:
      return AppendJsonHex(value.bytes(), out);
    case Shape::kArray:
    case Shape::kObject:
      if (value.type().encoding == Encoding::kSqlRow) return AppendRow(value, out);
      return AppendParts(value, out);
  }
}

}  // namespace weir::flink
