#include "tools/inspect/query/flink_matcher.h"

#include <algorithm>

#include "base/error.h"

namespace weir::query {
namespace {

using flink::Value;

// The rest of a path that starts with the root.
std::optional<std::string_view> Below(std::string_view root, std::string_view path) {
  if (path == root) return "";
  if (!path.starts_with(root) || path[root.size()] != '.') return std::nullopt;
  return path.substr(root.size() + 1);
}

std::optional<Value> Follow(const std::optional<Value>& from, std::string_view path) {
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

Match FlinkMatcher::MatchValues(const flink::Entry& entry, const OptionalValue& key) {
  if (entry.state->kind == EntryKind::kTimer) return MatchConditions(key, std::nullopt);
  if (!entry.elements) return MatchConditions(key, entry.value.root().Unstamped());
  Match match = Match::kNo;
  flink::ForEachElement(entry, [&](Value element) {
    match = std::max(match, MatchConditions(key, element.Unstamped()));
    return match != Match::kYes;
  });
  return match;
}

Match FlinkMatcher::MatchConditions(const OptionalValue& key, const OptionalValue& value) {
  Match match = Match::kYes;
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    const std::string& name = query_.conditions[i].field;
    fits_[i].tried = true;
    OptionalValue field;
    if (const auto in_key = Below("key", name)) {
      field = Follow(key, *in_key);
    } else if (const auto in_value = Below("value", name)) {
      field = Follow(value, *in_value);
    } else if (field = Follow(value, name); !field || field->is_undecoded() || field->is_null()) {
      // A bare name is taken for a field of an opaque key only if nothing else has it.
      const OptionalValue of_key = Follow(key, name);
      if (of_key && key->is_undecoded()) {
        fits_[i].opaque_key = key->UndecodedSerializer();
      } else if (of_key && (!field || value->is_undecoded() || value->is_null())) {
        field = of_key;
      }
    }
    match = std::min(match, field ? MatchField(i, *field) : Match::kNo);
  }
  return match;
}

Match FlinkMatcher::MatchField(std::size_t condition, const Value& field) {
  Match match = Match::kNo;
  bool fits = field.is_null() && field.type().children.empty();
  if (field.is_undecoded()) {
    fits = true;
    match = Match::kUndecodable;
    undecoded_serializer_ = field.UndecodedSerializer();
  } else if (field.shape() == flink::Shape::kScalar) {
    const Scalar scalar = field.Comparable(scratch_);
    Predicate& predicate = inquiry_.predicate(condition);
    match = MatchIf(predicate.For(scalar.type).Passes(scalar.bytes));
    fits = predicate.untaken_operand() == nullptr;
  }
  Fit& fit = fits_[condition];
  fit.found = fit.found || fits;
  if (!fits && !fit.other_type) fit.other_type = field.type().name;
  return match;
}

void FlinkMatcher::Finish() {
  if (const auto type = key_matcher_ ? key_matcher_->UnfitType() : std::nullopt) {
    inquiry_.MarkIncomplete([&] {
      return Error(StatusCode::kInvalidArgument, "key {} is no {}; write it as a dump shows it",
                   Quote(query_.key.value_or("")), Printable(*type));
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
