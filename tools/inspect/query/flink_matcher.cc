#include "tools/inspect/query/flink_matcher.h"

#include <algorithm>

#include "base/error.h"
#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/row_kinds.h"
#include "tools/inspect/query/time_condition.h"
#include "weir/serializer.h"

namespace weir::query {
namespace {

using flink::Value;

const flink::DataType kTypeOfTime = {flink::Encoding::kInteger, "Long", sizeof(std::int64_t)};

std::optional<FlinkField> Follow(const std::optional<Value>& from, std::string_view path) {
  return from ? FollowPath(*from, path) : std::nullopt;
}

std::string AdviceOnComparing(const Value& field) {
  if (field.shape() == flink::Shape::kArray) return "; add a position to the path, or * for any";
  if (field.shape() != flink::Shape::kScalar || field.scalar().type != kTimeType) return "";
  return "; " + std::string(AdviceOn(FormOfTime(field.bytes())));
}

// Whether the first step of the path is the name of one of its members.
bool HasMember(const std::optional<Value>& value, std::string_view path) {
  const std::string_view step = path.substr(0, path.find('.'));
  return value && value->shape() == flink::Shape::kObject && !step.empty() && value->Follow(step);
}

Status CannotDecode(std::string_view what, std::string_view serializer, std::string_view advice) {
  return Error(StatusCode::kIncompatible,
               "{} cannot be searched, as only Java can decode what the serializer of {} wrote; {}",
               what, Quote(serializer), advice);
}

bool NamesTimestamp(const Condition& condition) {
  return condition.field == "timestamp" || condition.field == ".timestamp";
}

}  // namespace

FlinkMatcher::FlinkMatcher(Inquiry& inquiry)
    : inquiry_(inquiry), query_(inquiry.query()), fits_(query_.conditions.size()) {
  if (query_.key) key_matcher_.emplace(*query_.key);
}

bool FlinkMatcher::Accepts(const flink::Entry& entry) {
  const flink::StateInfo& state = *entry.state;
  const OptionalValue key = IsKeyed(state.kind) ? OptionalValue(entry.key.root()) : std::nullopt;
  Match by_key = MatchIf(!key_matcher_);
  if (key_matcher_ && key) {
    const bool has_tail = state.kind == EntryKind::kMap || state.name_space.length < 0;
    by_key = key_matcher_->MatchKey(*key, has_tail);
  }
  if (by_key != Match::kNo && query_.key_prefix) {
    const Match by_prefix = key ? MatchPrefix(*key) : Match::kNo;
    if (by_prefix == Match::kUndecodable) {
      inquiry_.MarkIncomplete([&] {
        return CannotDecode("the keys of state " + Quote(state.name), undecoded_serializer_,
                            "choose another with --state");
      });
    }
    if (by_prefix != Match::kYes) return false;
  }
  if (by_key == Match::kNo) return false;

  const Match match = fits_.empty() ? by_key : std::min(by_key, MatchValues(entry, key));
  if (match != Match::kUndecodable) return match == Match::kYes;
  inquiry_.MarkIncomplete([&] {
    const std::string name = "state " + Quote(state.name);
    if (by_key == Match::kYes) {
      return CannotDecode(name, undecoded_serializer_, "choose another with --state");
    }
    return CannotDecode("the keys of " + name, key_matcher_->undecoded_serializer(),
                        R"(give the key as a dump shows it, with {"hex":"..."})");
  });
  return false;
}

Match FlinkMatcher::MatchPrefix(const Value& key) {
  KeyPrefix& prefix = *inquiry_.key_prefix();
  const Value fields = FieldsOf(key);
  const KeyShape shape = {fields.has_parts(), fields.has_parts() ? fields.CountParts() : 1};
  const std::optional<std::size_t> given = prefix.FieldsAmong(shape);
  bool fits = given.has_value();
  Match match = Match::kYes;
  auto part = fields.begin();
  for (std::size_t i = 0; fits && i < given.value_or(0); ++i) {
    const Value field = fields.has_parts() ? *part : fields;
    if (fields.has_parts()) ++part;
    if (field.is_undecoded()) {
      undecoded_serializer_ = field.UndecodedSerializer();
      match = std::min(match, Match::kUndecodable);
    } else if (field.shape() == flink::Shape::kScalar) {
      const Scalar scalar = field.Comparable(scratch_);
      ScalarCondition* test = prefix.TestFor(i, shape, scalar);
      fits = test != nullptr || prefix.TakesNull(i, shape);
      if (test == nullptr || !test->Passes(scalar.bytes)) match = Match::kNo;
    } else {
      fits = field.is_null();
      if (!prefix.TakesNull(i, shape)) match = Match::kNo;
    }
  }
  prefix_fit_.found = prefix_fit_.found || fits;
  if (!fits && !prefix_fit_.other_type) prefix_fit_.other_type = key.type().name;
  return fits ? match : Match::kNo;
}

Match FlinkMatcher::MatchValues(const flink::Entry& entry, const OptionalValue& key) {
  if (entry.state->kind == EntryKind::kTimer) return MatchConditions(entry, key, std::nullopt);
  if (!entry.elements) return MatchConditions(entry, key, entry.value.root());
  Match match = Match::kNo;
  flink::ForEachElement(entry, [&](Value element) {
    match = std::max(match, MatchConditions(entry, key, element));
    return match != Match::kYes;
  });
  return match;
}

Match FlinkMatcher::MatchConditions(const flink::Entry& entry, const OptionalValue& key,
                                    const OptionalValue& value) {
  Match match = Match::kYes;
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    fits_[i].tried = true;
    const OptionalField field = FindField(i, entry, key, value);
    match = std::min(match, field ? MatchField(i, *field) : Match::kNo);
  }
  return match;
}

FlinkMatcher::OptionalField FlinkMatcher::FindField(std::size_t condition,
                                                    const flink::Entry& entry,
                                                    const OptionalValue& key,
                                                    const OptionalValue& stamped) {
  const std::string_view name = query_.conditions[condition].field;
  const OptionalValue value = stamped ? OptionalValue(stamped->Unstamped()) : std::nullopt;
  constexpr std::string_view kStamp = "ttl_timestamp";
  if (Below("value", name).value_or(name) == kStamp && HasMember(stamped, kStamp) &&
      !HasMember(value, kStamp)) {
    return Follow(stamped, kStamp);
  }
  if (const auto in_key = Below("key", name)) return Follow(key, *in_key);
  if (const auto in_value = Below("value", name)) return Follow(value, *in_value);
  if (name.starts_with('.')) return FindInOtherMembers(entry, name.substr(1));
  const OptionalField other = FindInOtherMembers(entry, name);
  // Bytes that only Java can read are not suspected of a field that is called user_key.
  if ((other || Below("user_key", name)) && !HasMember(value, name) && !HasMember(key, name)) {
    return other;
  }

  const OptionalField field = Follow(value, name);
  if (field && !field->value.is_undecoded() && !field->value.is_null()) return field;
  // A bare name is taken for a field of an opaque key only if nothing else has it.
  const OptionalField of_key = Follow(key, name);
  // Each key of SQL's is an insert, which says nothing of its entry.
  if (!key || !of_key || of_key->part == FlinkField::Part::kRowKind) return field;
  if (key->is_undecoded()) {
    fits_[condition].opaque_key = key->UndecodedSerializer();
    return field;
  }
  return !field || !value || value->is_undecoded() || value->is_null() ? of_key : field;
}

FlinkMatcher::OptionalField FlinkMatcher::FindInOtherMembers(const flink::Entry& entry,
                                                             std::string_view path) {
  const flink::StateInfo& state = *entry.state;
  if (state.kind == EntryKind::kTimer && path == "timestamp") {
    Encode(entry.timestamp, time_.Clear().AddScalar(kTypeOfTime, {TypeKind::kI64}));
    return FlinkField{time_.root()};
  }
  const bool is_map = state.kind == EntryKind::kMap || state.kind == EntryKind::kBroadcast;
  const bool is_scoped =
      IsKeyed(state.kind) && state.name_space.encoding != flink::Encoding::kFiller;
  const auto in_user_key = is_map ? Below("user_key", path) : std::nullopt;
  const auto in_namespace = is_scoped ? Below("namespace", path) : std::nullopt;
  if (!in_user_key && !in_namespace) return std::nullopt;

  // What follows undecoded bytes is part of them, and shows as null.
  const Value member = (in_user_key ? entry.user_key : entry.name_space).root();
  if (member.is_null() && IsKeyed(state.kind)) {
    if (entry.key.root().is_undecoded()) return FlinkField{entry.key.root()};
    if (entry.name_space.root().is_undecoded()) return FlinkField{entry.name_space.root()};
  } else if (member.is_null() && entry.value.root().is_undecoded()) {
    return FlinkField{entry.value.root()};
  }
  return FollowPath(member, in_user_key ? *in_user_key : in_namespace.value_or(""));
}

Match FlinkMatcher::MatchField(std::size_t condition, const FlinkField& field) {
  if (field.part == FlinkField::Part::kWhole) return MatchWhole(condition, field.value);
  if (field.part == FlinkField::Part::kRowKind)
    return MatchRowKind(condition, KindOfRow(field.value));
  Match match = Match::kNo;
  for (const Value element : field.value) {
    const OptionalField inner = FollowPath(element, field.rest);
    if (inner) match = std::max(match, MatchField(condition, *inner));
    if (match == Match::kYes) break;
  }
  return match;
}

// A kind has two names: that of a dump, and that of a column.
Match FlinkMatcher::MatchRowKind(std::size_t condition, std::string_view kind) {
  fits_[condition].found = true;
  ScalarCondition& test = inquiry_.predicate(condition).For({kTextType, kind});
  const bool by_short = test.Passes(kind);
  const bool by_long = test.Passes(LongNameOfRowKind(kind));
  return MatchIf(query_.conditions[condition].negated ? by_short && by_long : by_short || by_long);
}

Match FlinkMatcher::MatchWhole(std::size_t condition, const Value& field) {
  Match match = Match::kNo;
  bool fits = field.is_null() && field.type().children.empty();
  if (field.is_undecoded()) {
    fits = true;
    match = Match::kUndecodable;
    undecoded_serializer_ = field.UndecodedSerializer();
  } else if (field.shape() == flink::Shape::kScalar) {
    const Scalar scalar = field.Comparable(scratch_);
    Predicate& predicate = inquiry_.predicate(condition);
    match = MatchIf(predicate.For(scalar).Passes(scalar.bytes));
    fits = predicate.untaken_operand() == nullptr;
  }
  Fit& fit = fits_[condition];
  fit.found = fit.found || fits;
  if (!fits && !fit.other_type) {
    fit.other_type = field.type().name;
    fit.advice = AdviceOnComparing(field);
  }
  return match;
}

bool FlinkMatcher::MissesTimestamp() const {
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    if (NamesTimestamp(query_.conditions[i]) && !fits_[i].found) return true;
  }
  return false;
}

void FlinkMatcher::NoteEmptyTimers() {
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    if (NamesTimestamp(query_.conditions[i]) && !fits_[i].other_type) fits_[i].found = true;
  }
}

void FlinkMatcher::Finish() {
  if (const auto type = key_matcher_ ? key_matcher_->UnfitType() : std::nullopt) {
    inquiry_.MarkIncomplete([&] {
      return Error(StatusCode::kInvalidArgument, "key {} is no {}; write it as a dump shows it",
                   Quote(query_.key.value_or("")), Printable(*type));
    });
  }
  if (!prefix_fit_.found && prefix_fit_.other_type) {
    inquiry_.MarkIncomplete([&] {
      return Error(StatusCode::kInvalidArgument,
                   "{} is no prefix of a key of type {}; give the start of a text, or the first "
                   "fields between commas",
                   Quote(query_.key_prefix.value_or("")),
                   Printable(prefix_fit_.other_type.value_or("")));
    });
  }
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    const Fit& fit = fits_[i];
    if (!fit.tried || fit.found) continue;
    const std::string field = Quote(query_.conditions[i].field);
    inquiry_.MarkIncomplete([&] {
      if (fit.other_type) {
        return Error(StatusCode::kInvalidArgument,
                     "field {} is a {}, which cannot be compared with what the condition gives{}",
                     field, Printable(*fit.other_type), fit.advice);
      }
      if (fit.opaque_key) return CannotDecode("keys", *fit.opaque_key, "no value has " + field);
      return Error(
          StatusCode::kNotFound,
          "no entry has a field {}; write a path such as key, value.0, value.price, value.*.0, "
          "row_kind, user_key, namespace.end or timestamp",
          field);
    });
  }
}

}  // namespace weir::query
