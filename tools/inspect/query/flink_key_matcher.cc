#include "tools/inspect/query/flink_key_matcher.h"

#include <algorithm>

#include "serializers/json_text.h"
#include "serializers/scalar_text.h"
#include "tools/inspect/flink/json_input.h"
#include "tools/inspect/query/flink_path.h"
#include "tools/inspect/query/operands.h"

namespace weir::query {
namespace {

using flink::Encoding;
using flink::Shape;
using flink::Value;
using Json = simdjson::dom::element;

// The digits of {"hex":"00ff"}, unless that spells a value of the type with a field of that name.
std::optional<std::string_view> HexOf(Json json, const flink::DataType& type) {
  std::string_view digits;
  if (json["hex"].get(digits) != simdjson::SUCCESS) return std::nullopt;
  const bool is_a_field = std::ranges::count(type.names, "hex") > 0 &&
                          type.names.size() == json.get_object().value_unsafe().size();
  return is_a_field ? std::nullopt : std::optional(digits);
}

bool VariesInShape(const flink::DataType& type) {
  if (type.encoding == Encoding::kPojo) return !type.subclasses.empty();
  return type.encoding != Encoding::kFields && type.encoding != Encoding::kRow &&
         type.encoding != Encoding::kSqlRow;
}

// A key is read as JSON is, so any digits that round to a double name it.
std::string AsShownDouble(std::string_view text) {
  std::string encoded;
  if (!ParseScalar(TypeKind::kF64, text, encoded).ok()) return std::string(text);
  std::string shown;
  AppendFixedAsText(TypeKind::kF64, encoded, shown);
  return shown;
}

}  // namespace

FlinkKeyMatcher::FlinkKeyMatcher(std::string wanted) : text_(std::move(wanted)) {
  // A parser would round a number that is no 64-bit integer.
  if (Json json; parser_.parse(text_).get(json) == simdjson::SUCCESS && !json.is_double()) {
    json_ = json;
  }
  if (auto fields = SplitOperands(text_, Spaces::kKeep); fields.ok()) fields_ = *std::move(fields);
}

Match FlinkKeyMatcher::MatchKey(const Value& key, bool has_tail) {
  const bool names_only_field = json_ && json_->is_null() && FieldsOf(key).CountParts() == 1 &&
                                key.type().encoding != Encoding::kPojo;
  fits_ = json_ && !names_only_field;
  Match match = fits_ ? MatchJson(key, *json_, has_tail) : Match::kNo;
  if (!fits_ && !(json_ && flink::IsHex(*json_) && key.has_parts())) {
    fits_ = true;
    match = key.has_parts() ? MatchFields(FieldsOf(key)) : MatchText(key, text_);
  }
  ever_fitted_ = ever_fitted_ || fits_;
  if (!fits_ && !unfit_type_) unfit_type_ = key.type().name;
  return fits_ ? match : Match::kNo;
}

Match FlinkKeyMatcher::MatchJson(const Value& stored, Json wanted, bool has_tail) {
  if (stored.is_null() || wanted.is_null()) return MatchIf(stored.is_null() == wanted.is_null());
  if (stored.shape() == Shape::kScalar) return MatchJsonScalar(stored, wanted);
  const std::optional<std::string_view> hex = HexOf(wanted, stored.type());
  if (stored.has_parts() && stored.type().encoding == Encoding::kSqlRow) {
    const Result<flink::RowJson> row = RowOf(wanted, stored.type());
    fits_ = fits_ && row.ok();
    if (!fits_) return Match::kNo;
    const Match by_kind = MatchIf(row->traits.kind == stored.row_traits().kind);
    return std::min(by_kind, MatchJsonParts(stored, row->fields, has_tail));
  }
  if (stored.has_parts()) return hex ? Match::kNo : MatchJsonParts(stored, wanted, has_tail);
  if (!hex) return Undecodable(stored);
  scratch_.clear();
  AppendHex(stored.bytes(), scratch_);
  return MatchIf(has_tail ? scratch_.starts_with(*hex) : scratch_ == *hex);
}

Match FlinkKeyMatcher::MatchJsonScalar(const Value& stored, Json wanted) {
  const ScalarType type = stored.scalar().type;
  if (std::string_view text; wanted.get(text) == simdjson::SUCCESS) return MatchText(stored, text);
  if (const std::optional<std::string_view> hex = HexOf(wanted, stored.type())) {
    if (type.encoding == TypeKind::kBytes) return MatchText(stored, *hex);
    scratch_.clear();
    return MatchIf(type == kTextType && ParseHex(*hex, scratch_) && scratch_ == stored.bytes());
  }
  fits_ = fits_ && type != kTextType;
  return fits_ ? MatchText(stored, simdjson::minify(wanted)) : Match::kNo;
}

Match FlinkKeyMatcher::MatchJsonParts(const Value& stored, Json wanted, bool has_tail) {
  const std::size_t count = wanted.is_array()    ? wanted.get_array().value_unsafe().size()
                            : wanted.is_object() ? wanted.get_object().value_unsafe().size()
                                                 : SIZE_MAX;
  bool same_shape = count == stored.CountParts();
  Match match = Match::kYes;
  std::string spelled;
  for (std::size_t position = 0; const Value part : stored) {
    const auto find = [&] {
      if (wanted.is_array()) return wanted.at(position);
      if (stored.shape() == Shape::kObject) return wanted[JsonKeyOf(part.name(), spelled)];
      return wanted[std::to_string(position)];
    };
    Json wanted_part;
    same_shape = same_shape && find().get(wanted_part) == simdjson::SUCCESS;
    if (!same_shape) break;
    match = std::min(match, MatchJson(part, wanted_part, has_tail));
    ++position;
  }
  fits_ = fits_ && (same_shape || (VariesInShape(stored.type()) && count != SIZE_MAX));
  return same_shape ? match : Match::kNo;
}

Match FlinkKeyMatcher::MatchFields(const Value& stored) {
  fits_ = stored.CountParts() == fields_.size() && stored.type().encoding != Encoding::kPojo;
  Match match = Match::kYes;
  for (auto field = fields_.begin(); const Value part : stored) {
    if (!fits_) break;
    const Operand& wanted = *field++;
    const bool is_text = part.shape() == Shape::kScalar && part.scalar().type == kTextType;
    const bool asks_for_null = NamesNull(wanted) && !is_text && !part.is_undecoded();
    match = std::min(match, asks_for_null ? MatchIf(part.is_null()) : MatchText(part, wanted.text));
  }
  return match;
}

Match FlinkKeyMatcher::MatchText(const Value& stored, std::string_view wanted) {
  if (stored.is_undecoded()) return Undecodable(stored);
  fits_ = fits_ && !stored.has_parts();
  if (stored.shape() != Shape::kScalar) return Match::kNo;
  std::string shown;
  if (IsFloat(stored.scalar().type.encoding)) wanted = shown = AsShownDouble(wanted);
  auto equality = equalities_.find(wanted);
  if (equality == equalities_.end()) {
    const Operand operand = {std::string(wanted), /*quoted=*/true};
    equality = equalities_.emplace(wanted, Condition{.operands = {operand}}).first;
  }
  const Scalar scalar = stored.Comparable(scratch_);
  ScalarCondition& test = equality->second.For(scalar);
  fits_ = fits_ && test.Takes(wanted);
  return MatchIf(test.Passes(scalar.bytes));
}

Match FlinkKeyMatcher::Undecodable(const Value& stored) {
  undecoded_serializer_ = stored.UndecodedSerializer();
  return Match::kUndecodable;
}

}  // namespace weir::query
