#include "serializers/evolution.h"

#include <absl/container/inlined_vector.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "serializers/type.h"
#include "weir/serializer.h"

namespace weir {
namespace {

// How to make one part of the new value.
struct Step {
  enum class Action { kCopy, kWiden, kWrap, kOptional, kList, kFields, kDefault };

  Action action = Action::kCopy;
  const Type* from = nullptr;  // Null for kDefault, which reads nothing.
  const Type* to = nullptr;
  std::size_t source = 0;  // Below a kFields step: the position of the stored field.
  std::vector<Step> children;
};
using Action = Step::Action;

// Whether every From is also a To of the same family.
template <typename From, typename To>
constexpr bool kWidens =
    !std::same_as<From, bool> && std::integral<From> == std::integral<To> &&
    sizeof(From) < sizeof(To) && (std::is_signed_v<To> || !std::is_signed_v<From>);

bool Widens(TypeKind from, TypeKind to) {
  return IsFixed(from) && IsFixed(to) && VisitFixed(from, [&]<typename From>(From) {
           return VisitFixed(to, []<typename To>(To) { return kWidens<From, To>; });
         });
}

void AppendWidened(TypeKind from, TypeKind to, std::string_view encoded, std::string& out) {
  VisitFixed(from, [&]<typename From>(From value) {
    WEIR_CHECK(Decode(encoded, value));
    VisitFixed(to, [&]<typename To>(To) {
      if constexpr (kWidens<From, To>) Encode(To{value}, out);
    });
  });
}

void AppendDefault(const Type& type, std::string& out) {
  if (IsFixed(type.kind)) {
    VisitFixed(type.kind, [&](auto zero) { Encode(zero, out); });
  } else if (type.kind == TypeKind::kTuple || type.kind == TypeKind::kStruct) {
    for (const Type& field : type.children) AppendDefault(field, out);
  } else {
    out += detail::kEnd;  // An empty string, an empty list and nullopt alike.
  }
}

std::string PathOf(const std::string& parent, const std::string& field) {
  return parent.empty() ? field : parent + '.' + field;
}

// Paths are those of the stored type.
class Planner {
 public:
  explicit Planner(const FieldChanges& changes) : changes_(changes) {}

  Result<Step> Plan(const Type& from, const Type& to) {
    WEIR_ASSIGN_OR_RETURN(Step root, PlanStep(from, to, ""));
    if (added_.empty() || lost_.empty()) return root;
    return Error(StatusCode::kIncompatible,
                 "the type loses field {} and gains {}, which may be a rename; say in the field "
                 "changes what is renamed or dropped, or give a migration",
                 fmt::join(lost_, ", "), fmt::join(added_, ", "));
  }

 private:
  Result<Step> PlanStep(const Type& from, const Type& to, const std::string& path);
  Result<std::vector<Step>> PlanFields(const Type& from, const Type& to, const std::string& path);
  Result<std::string> NewName(const Type& from, const Type& to, const std::string& path,
                              const std::string& field, std::size_t depth = 0) const;

  const FieldChanges& changes_;
  std::vector<std::string> added_;
  std::vector<std::string> lost_;  // And not accounted for.
};

Result<std::string> Planner::NewName(const Type& from, const Type& to, const std::string& path,
                                     const std::string& field, std::size_t depth) const {
  if (depth == from.children.size()) {
    return Error(StatusCode::kIncompatible,
                 "the renames of field {} go in a circle, so the types cannot show whether they "
                 "have been made; give a migration",
                 Quote(PathOf(path, field)));
  }
  const auto has = [](const Type& type, const std::string& name) {
    return std::ranges::count(type.names, name) > 0;
  };
  for (const FieldChanges::Rename& rename : changes_.renamed) {
    if (rename.from != PathOf(path, field) || rename.to == field || !has(to, rename.to)) continue;
    if (!has(from, rename.to) || !has(to, field)) return rename.to;
    // Both types have both names. Unless the holder of the new one moves on, an earlier restore
    // made the change, and the old name is reused.
    WEIR_ASSIGN_OR_RETURN(const std::string next, NewName(from, to, path, rename.to, depth + 1));
    if (next != rename.to) return rename.to;
  }
  return field;
}

Result<std::vector<Step>> Planner::PlanFields(const Type& from, const Type& to,
                                              const std::string& path) {
  std::map<std::string, std::size_t> stored;  // By new name.
  for (std::size_t i = 0; i < from.children.size(); ++i) {
    WEIR_ASSIGN_OR_RETURN(const std::string name, NewName(from, to, path, from.FieldName(i)));
    const auto [other, is_new] = stored.emplace(name, i);
    if (is_new) continue;
    return Error(StatusCode::kIncompatible, "the fields {} and {} would both become {}",
                 Quote(PathOf(path, from.FieldName(other->second))),
                 Quote(PathOf(path, from.FieldName(i))), Quote(other->first));
  }

  std::vector<Step> steps(to.children.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto match = stored.extract(to.FieldName(i));
    if (match.empty()) {
      added_.push_back(Quote(PathOf(path, to.FieldName(i))));
      steps[i] = {.action = Action::kDefault, .to = &to.children[i]};
      continue;
    }
    const std::size_t source = match.mapped();
    WEIR_ASSIGN_OR_RETURN(steps[i], PlanStep(from.children[source], to.children[i],
                                             PathOf(path, from.FieldName(source))));
    steps[i].source = source;
  }
  for (const auto& [name, source] : stored) {
    const std::string field = PathOf(path, name);
    if (std::ranges::count(changes_.dropped, field) == 0) lost_.push_back(Quote(field));
  }
  return steps;
}

Result<Step> Planner::PlanStep(const Type& from, const Type& to, const std::string& path) {
  Step step{.from = &from, .to = &to};
  if (from == to) return step;

  const auto both = [&](TypeKind kind) { return from.kind == kind && to.kind == kind; };
  if (Widens(from.kind, to.kind)) {
    step.action = Action::kWiden;
  } else if (to.kind == TypeKind::kOptional) {
    step.action = both(TypeKind::kOptional) ? Action::kOptional : Action::kWrap;
    const Type& inner = both(TypeKind::kOptional) ? from.children[0] : from;
    WEIR_ASSIGN_OR_RETURN(step.children.emplace_back(), PlanStep(inner, to.children[0], path));
  } else if (both(TypeKind::kList)) {
    step.action = Action::kList;
    WEIR_ASSIGN_OR_RETURN(step.children.emplace_back(),
                          PlanStep(from.children[0], to.children[0], path + "[]"));
  } else if (both(TypeKind::kStruct) ||
             (both(TypeKind::kTuple) && from.children.size() == to.children.size())) {
    step.action = Action::kFields;
    WEIR_ASSIGN_OR_RETURN(step.children, PlanFields(from, to, path));
  } else {
    return Error(StatusCode::kIncompatible, "{} cannot change from {} to {}",
                 path.empty() ? "the type" : "field " + Quote(path), PrintType(from),
                 PrintType(to));
  }
  return step;
}

// REQUIRES: `in` starts with a valid nested value of `step.from`.
void Apply(const Step& step, std::string_view& in, std::string& out) {
  switch (step.action) {
    case Action::kCopy:
      out += TakeValue(*step.from, in);
      return;
    case Action::kWiden:
      return AppendWidened(step.from->kind, step.to->kind, TakeValue(*step.from, in), out);
    case Action::kWrap:
      out += detail::kMore;
      return Apply(step.children[0], in, out);
    case Action::kOptional:
      out += in.front();
      if (TakeMarker(in)) Apply(step.children[0], in, out);
      return;
    case Action::kList:
      while (TakeMarker(in)) {
        out += detail::kMore;
        Apply(step.children[0], in, out);
      }
      out += detail::kEnd;
      return;
    case Action::kFields: {
      absl::InlinedVector<std::string_view, 16> fields;
      for (const Type& field : step.from->children) fields.push_back(TakeValue(field, in));
      for (const Step& child : step.children) {
        std::string_view field = child.from != nullptr ? fields[child.source] : std::string_view();
        Apply(child, field, out);
      }
      return;
    }
    case Action::kDefault:
      return AppendDefault(*step.to, out);
  }
}

}  // namespace

struct Conversion::Plan {
  Type from;
  Type to;
  Step root;  // Points into the two types.
};

Status Conversion::Convert(std::string_view stored, std::string& out) const {
  if (is_identity()) {
    out += stored;
    return {};
  }
  WEIR_RETURN_IF_ERROR(ValidateValue(plan_->from, stored));
  std::string nested;
  if (IsStringOrBytes(plan_->from.kind)) {  // It is about to go inside an optional.
    AppendNestedString(stored, nested);
    stored = nested;
  }
  Apply(plan_->root, stored, out);
  return {};
}

Result<Conversion> PlanConversion(const Schema& stored, const Schema& declared,
                                  const FieldChanges& changes) {
  const auto refuse = [&](std::string_view cause) {
    return Error(StatusCode::kIncompatible, "{}; stored as {}, declared as {}", cause,
                 DescribeSchema(stored), DescribeSchema(declared));
  };
  auto plan = std::make_shared<Conversion::Plan>();
  WEIR_ASSIGN_OR_RETURN(plan->from, ParseType(stored.type));
  WEIR_ASSIGN_OR_RETURN(plan->to, ParseType(declared.type));
  if (declared.version < stored.version) return refuse("the schema's version cannot go down");

  Result<Step> root = Planner(changes).Plan(plan->from, plan->to);
  if (!root.ok()) return refuse(root.status().message());
  plan->root = *std::move(root);

  Conversion conversion;
  if (plan->root.action != Action::kCopy) conversion.plan_ = std::move(plan);
  return conversion;
}

}  // namespace weir
