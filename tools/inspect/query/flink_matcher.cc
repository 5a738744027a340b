#include "tools/inspect/query/flink_matcher.h"

#include <algorithm>

#include "base/error.h"

namespace weir::query {
namespace {

Result<simdjson::dom::element> Parse(simdjson::dom::parser& parser, const std::string& text) {
  simdjson::dom::element json;
  const simdjson::error_code error = parser.parse(text).get(json);
  if (error == simdjson::SUCCESS) return json;
  return Error(StatusCode::kLimitExceeded, "cannot search {}: {}", Quote(text),
               simdjson::error_message(error));
}

// The rest of a path that starts with the root.
std::optional<std::string_view> Below(std::string_view root, std::string_view path) {
  if (path == root) return "";
  if (!path.starts_with(root) || path[root.size()] != '.') return std::nullopt;
  return path.substr(root.size() + 1);
}

std::optional<FlinkValue> Follow(const std::optional<FlinkValue>& from, std::string_view path) {
  return from ? from->Follow(path) : std::nullopt;
}

Status CannotDecode(std::string_view what, std::string_view serializer, std::string_view advice) {
  return Error(StatusCode::kIncompatible,
               "{} cannot be searched, as only Java can decode what the serializer of {} wrote; {}",
               what, Quote(serializer), advice);
}

}  // namespace

FlinkMatcher::FlinkMatcher(Inquiry& inquiry)
    : inquiry_(inquiry), query_(inquiry.query()), fits_(query_.conditions.size()) {
  if (!query_.key) return;
  if (const Result<Json> json = Parse(query_parser_, *query_.key); json.ok()) key_json_ = *json;
  if (auto fields = SplitValues(*query_.key); fields.ok()) key_fields_ = *std::move(fields);
}

Result<bool> FlinkMatcher::Accepts(const DumpEntry& entry, const flink::EntryTypes& types) {
  if (!query_.key && query_.conditions.empty()) return true;
  std::optional<FlinkValue> key;
  if (IsKeyed(entry.kind)) {
    WEIR_ASSIGN_OR_RETURN(const Json json, Parse(key_parser_, entry.key));
    key.emplace(types.key, json);
  }
  Match by_key = MatchIf(!query_.key);
  if (query_.key && key) {
    // Where the end of an opaque key is not known, its hex goes on with what follows it.
    by_key = MatchKey(*key, entry.kind == EntryKind::kMap || types.state.name_space.length < 0);
  }
  if (by_key == Match::kNo) return false;
  const std::string key_serializer = serializer_;

  Match by_fields = Match::kYes;
  if (entry.kind == EntryKind::kTimer) {
    by_fields = MatchConditions(key, std::nullopt);
  } else if (!query_.conditions.empty()) {
    WEIR_ASSIGN_OR_RETURN(const Json json, Parse(value_parser_, entry.value));
    by_fields = MatchValues(entry, key, FlinkValue(types.state.value, json), json);
  }
  const Match match = std::min(by_key, by_fields);
  if (match != Match::kUndecodable) return match == Match::kYes;
  inquiry_.MarkIncomplete([&] {
    const std::string state = "state " + Quote(entry.state);
    if (by_key == Match::kYes)
      return CannotDecode(state, serializer_, "choose another with --state");
    return CannotDecode("the keys of " + state, key_serializer,
                        R"(give the key as a dump shows it, with {"hex":"..."})");
  });
  return false;
}

Match FlinkMatcher::Undecodable(const FlinkValue& value) {
  serializer_ = value.UndecodedSerializer();
  return Match::kUndecodable;
}

// The key is JSON if that fits the type, and else plain text.
Match FlinkMatcher::MatchKey(const FlinkValue& key, bool has_tail) {
  // A parser would round a number that is no 64-bit integer.
  bool fits = key_json_ && !key_json_->is_double();
  Match match = fits ? MatchJson(key, *key_json_, has_tail, fits) : Match::kNo;
  if (!fits) {
    fits = true;
    if (!key.has_parts()) {
      match = MatchText(key, *query_.key, fits);
    } else {
      const auto parts = key.Parts();
      fits = parts.size() == key_fields_.size() && key.type().encoding != flink::Encoding::kPojo;
      match = Match::kYes;
      for (std::size_t i = 0; fits && i < parts.size(); ++i) {
        match = std::min(match, MatchText(parts[i].second, key_fields_[i], fits));
      }
    }
  }
  key_fit_.found = key_fit_.found || fits;
  if (!fits && !key_fit_.other_type) key_fit_.other_type = key.type().name;
  return fits ? match : Match::kNo;
}

Match FlinkMatcher::MatchJson(const FlinkValue& stored, Json wanted, bool has_tail, bool& fits) {
  if (stored.is_null() || wanted.is_null()) return MatchIf(stored.is_null() == wanted.is_null());
  const FlinkValue as_stored(stored.type(), wanted);
  if (const std::optional<std::string_view> hex = stored.undecoded()) {
    const std::optional<std::string_view> other = as_stored.undecoded();
    if (!other) return Undecodable(stored);
    return MatchIf(has_tail ? hex->starts_with(*other) : hex == other);
  }
  if (as_stored.undecoded()) return Match::kNo;
  if (!stored.has_parts()) {
    std::string_view text;
    const bool is_text = wanted.get(text) == simdjson::SUCCESS;
    const bool is_hex = wanted["hex"].get(text) == simdjson::SUCCESS;
    if (!stored.text())
      return MatchText(stored, is_text || is_hex ? text : simdjson::minify(wanted), fits);
    fits = fits && (is_text || is_hex);
    return MatchIf(stored.text() == as_stored.text());
  }

  const auto parts = stored.Parts();
  const std::size_t count = wanted.is_array()    ? wanted.get_array().value_unsafe().size()
                            : wanted.is_object() ? wanted.get_object().value_unsafe().size()
                                                 : SIZE_MAX;
  const flink::Encoding encoding = stored.type().encoding;
  const bool shape_varies =
      encoding == flink::Encoding::kList || encoding == flink::Encoding::kEither;
  bool same_shape = count == parts.size();
  Match match = Match::kYes;
  for (std::size_t i = 0; same_shape && i < parts.size(); ++i) {
    Json part;
    same_shape =
        (wanted.is_array() ? wanted.at(i) : wanted[parts[i].first]).get(part) == simdjson::SUCCESS;
    if (same_shape) match = std::min(match, MatchJson(parts[i].second, part, has_tail, fits));
  }
  fits = fits && (same_shape || (shape_varies && count != SIZE_MAX));
  return same_shape ? match : Match::kNo;
}

Match FlinkMatcher::MatchText(const FlinkValue& stored, std::string_view wanted, bool& fits) {
  if (stored.undecoded()) return Undecodable(stored);
  if (stored.is_null()) return Match::kNo;
  const std::optional<std::partial_ordering> order = stored.CompareWith(wanted);
  fits = fits && order;
  return MatchIf(order && std::is_eq(*order));
}

Match FlinkMatcher::MatchValues(const DumpEntry& entry, const std::optional<FlinkValue>& key,
                                const FlinkValue& value, Json json) {
  simdjson::dom::array elements;
  if (entry.kind != EntryKind::kList || json.get(elements) != simdjson::SUCCESS) {
    return MatchConditions(key, value.Unstamped());
  }
  Match match = Match::kNo;
  for (const Json element : elements) {
    match = std::max(match, MatchConditions(key, FlinkValue(value.type(), element).Unstamped()));
    if (match == Match::kYes) break;
  }
  return match;
}

Match FlinkMatcher::MatchConditions(const std::optional<FlinkValue>& key,
                                    const std::optional<FlinkValue>& value) {
  Match match = Match::kYes;
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    const std::string& name = query_.conditions[i].field;
    fits_[i].tried = true;
    std::optional<FlinkValue> field;
    if (const auto in_key = Below("key", name)) {
      field = Follow(key, *in_key);
    } else if (const auto in_value = Below("value", name)) {
      field = Follow(value, *in_value);
    } else if (field = Follow(value, name); !field || field->undecoded() || field->is_null()) {
      // A bare name is taken for a field of an opaque key only if nothing else has it.
      const std::optional<FlinkValue> of_key = Follow(key, name);
      if (of_key && key->undecoded()) {
        fits_[i].opaque_key = key->UndecodedSerializer();
      } else if (of_key && (!field || value->undecoded() || value->is_null())) {
        field = of_key;
      }
    }
    match = std::min(match, field ? MatchField(i, *field) : Match::kNo);
  }
  return match;
}

Match FlinkMatcher::MatchField(std::size_t condition, const FlinkValue& field) {
  Fit& fit = fits_[condition];
  const std::optional<std::string> text = field.text();
  if (text || field.undecoded() || (field.is_null() && field.type().children.empty())) {
    fit.found = true;
    if (field.undecoded()) return Undecodable(field);
    return MatchIf(text && inquiry_.OnText(condition).Passes(*text));
  }
  bool passes = false;
  bool fits = true;
  for (const Operand& operand : query_.conditions[condition].operands) {
    const std::optional<std::partial_ordering> order = field.CompareWith(operand.text);
    fits = fits && order;
    passes = passes || (order && Holds(query_.conditions[condition].comparison, *order));
  }
  fit.found = fit.found || fits;
  if (fits) inquiry_.OnText(condition).NoteTypedField();
  if (!fits && !fit.other_type) fit.other_type = field.type().name;
  return MatchIf(passes);
}

void FlinkMatcher::Finish() {
  if (!key_fit_.found && key_fit_.other_type) {
    inquiry_.MarkIncomplete([&] {
      return Error(StatusCode::kInvalidArgument, "key {} is no {}; write it as a dump shows it",
                   Quote(query_.key.value_or("")), Printable(*key_fit_.other_type));
    });
  }
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    const Fit& fit = fits_[i];
    if (!fit.tried || fit.found) continue;
    const std::string field = Quote(query_.conditions[i].field);
    inquiry_.MarkIncomplete([&] {
      if (fit.other_type) {
        return Error(StatusCode::kInvalidArgument,
                     "field {} is a {}, which cannot be compared with what the condition gives",
                     field, Printable(*fit.other_type));
      }
      if (fit.opaque_key) return CannotDecode("keys", *fit.opaque_key, "no value has " + field);
      return Error(
          StatusCode::kNotFound,
          "no entry has a field {}; write a path such as key, value, value.0 or value.price",
          field);
    });
  }
}

}  // namespace weir::query
