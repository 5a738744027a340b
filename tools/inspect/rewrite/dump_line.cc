#include "tools/inspect/rewrite/dump_line.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "serializers/json_integer.h"
#include "tools/inspect/query/json_form.h"

namespace weir::rewrite {
namespace {

using Json = simdjson::dom::element;

// An object's members, each of which must be taken exactly once.
class Members {
 public:
  Status Read(simdjson::dom::object object) {
    for (const auto [name, value] : object) {
      const auto* known = std::ranges::find(kNames, name);
      if (known == kNames.end()) {
        return Error(StatusCode::kInvalidArgument, "unknown member {}", Quote(name));
      }
      if (std::exchange(values_[known - kNames.begin()], value)) {
        return Error(StatusCode::kInvalidArgument, "member {} is repeated", Quote(name));
      }
    }
    return {};
  }

  std::optional<Json> TakeIfPresent(std::string_view name) {
    return std::exchange(values_[std::ranges::find(kNames, name) - kNames.begin()], std::nullopt);
  }

  bool Has(std::string_view name) const {
    return values_[std::ranges::find(kNames, name) - kNames.begin()].has_value();
  }

  Status Take(std::string_view name, Json& out) {
    const std::optional<Json> value = TakeIfPresent(name);
    if (!value) return Error(StatusCode::kInvalidArgument, "member '{}' is missing", name);
    out = *value;
    return {};
  }

  Status Take(std::string_view name, std::string& out) {
    Json json;
    WEIR_RETURN_IF_ERROR(Take(name, json));
    const Status status = EncodeFromJson({TypeKind::kString}, json, out);
    return status.ok() ? status : status.WithContext(name);
  }

  Status Take(std::string_view name, std::uint64_t& out) {
    Json json;
    WEIR_RETURN_IF_ERROR(Take(name, json));
    if (json.get(out) == simdjson::SUCCESS) return {};
    return Error(StatusCode::kInvalidArgument,
                 "{}: expected an integer that is not negative, not {}", name,
                 Quote(simdjson::minify(json)));
  }

  Status Take(std::string_view name, std::int64_t& time) {
    Json json;
    WEIR_RETURN_IF_ERROR(Take(name, json));
    WEIR_ASSIGN_OR_RETURN(time, query::TimeFromJson(json, name));
    return {};
  }

  Status Take(std::string_view name, bool& out) {
    Json json;
    WEIR_RETURN_IF_ERROR(Take(name, json));
    if (json.get(out) == simdjson::SUCCESS) return {};
    return Error(StatusCode::kInvalidArgument, "{}: expected true or false, not {}", name,
                 Quote(simdjson::minify(json)));
  }

  Status Take(std::string_view name, EntryKind& out) {
    std::string text;
    WEIR_RETURN_IF_ERROR(Take(name, text));
    const std::optional<EntryKind> kind = EntryKindNamed(text);
    if (!kind) return Error(StatusCode::kInvalidArgument, "unknown kind {}", Quote(text));
    out = *kind;
    return {};
  }

  Status CheckNoneIsLeft(EntryKind kind) const {
    const auto* left = std::ranges::find_if(kNames, [&](auto name) { return Has(name); });
    if (left == kNames.end()) return {};
    return Error(StatusCode::kInvalidArgument, "an entry of kind '{}' has no member '{}'",
                 NameOf(kind), *left);
  }

 private:
  static constexpr std::array<std::string_view, 14> kNames = {
      "operator",  "operator_name", "subtask", "state", "kind",      "key_group",    "key",
      "namespace", "user_key",      "value",   "index", "timestamp", "filter_times", "delete"};

  std::array<std::optional<Json>, kNames.size()> values_;
};

Status TakeMembersOfKind(Members& members, bool is_edit, DumpLine& line) {
  using enum EntryKind;
  const bool is_list = line.kind == kSplit || line.kind == kUnion;
  if (is_list || (line.kind == kBroadcast && !is_edit) || members.Has("subtask")) {
    WEIR_RETURN_IF_ERROR(members.Take("subtask", line.subtask));
  }
  if (IsKeyed(line.kind)) {
    if (members.Has("key_group")) {
      WEIR_RETURN_IF_ERROR(members.Take("key_group", line.key_group.emplace()));
    }
    WEIR_RETURN_IF_ERROR(members.Take("key", line.key));
    line.name_space = members.TakeIfPresent("namespace");
  }
  if (IsKeyed(line.kind) && line.kind != kList && line.kind != kTimer) {
    line.filter_times = members.TakeIfPresent("filter_times");
  }
  if (line.kind == kMap || line.kind == kBroadcast) {
    WEIR_RETURN_IF_ERROR(members.Take("user_key", line.user_key));
  }
  line.appends = is_list && is_edit && !line.deletes && !members.Has("index");
  if (is_list && !line.appends) WEIR_RETURN_IF_ERROR(members.Take("index", line.index));
  if (line.kind == kTimer) {
    WEIR_RETURN_IF_ERROR(members.Take("timestamp", line.timestamp));
  } else if (!line.deletes || members.Has("value")) {
    WEIR_RETURN_IF_ERROR(members.Take("value", line.value));
  }
  return members.CheckNoneIsLeft(line.kind);
}

std::string_view DescribeBadJson(std::string_view text, simdjson::error_code error) {
  if (text.starts_with('[')) return "pipe an array of entries through jq -c '.[]'";
  if (error == simdjson::TAPE_ERROR) return "a brace, comma or quote is missing or out of place";
  return simdjson::error_message(error);
}

Result<Members> ReadMembers(std::string_view text, simdjson::dom::parser& parser) {
  Json json;
  const std::optional<std::string> marked = MarkDoubles(text);
  const std::string_view parsed = marked ? *marked : text;
  if (const auto error = parser.parse(parsed.data(), parsed.size()).get(json)) {
    return Error(StatusCode::kInvalidArgument,
                 "{} is not one line of JSON, as `weir dump` and `jq -c` print it: {}", Quote(text),
                 DescribeBadJson(text, error));
  }
  simdjson::dom::object object;
  if (json.get(object) != simdjson::SUCCESS) {
    return Error(StatusCode::kInvalidArgument,
                 "expected one JSON object, as `weir dump` prints it, not {}", Quote(text));
  }
  Members members;
  WEIR_RETURN_IF_ERROR(members.Read(object));
  members.TakeIfPresent("operator_name");  // It is for people.
  return members;
}

}  // namespace

Result<DumpLine> DumpLine::Parse(std::string_view text, simdjson::dom::parser& parser) {
  WEIR_ASSIGN_OR_RETURN(Members members, ReadMembers(text, parser));
  if (members.Has("delete")) {
    return Status(StatusCode::kInvalidArgument,
                  "member 'delete' is for `weir patch`; here, leave the line out");
  }
  DumpLine line;
  WEIR_RETURN_IF_ERROR(members.Take("operator", line.operator_name));
  WEIR_RETURN_IF_ERROR(members.Take("state", line.state));
  WEIR_RETURN_IF_ERROR(members.Take("kind", line.kind));
  WEIR_RETURN_IF_ERROR(TakeMembersOfKind(members, /*is_edit=*/false, line));
  return line;
}

Result<DumpLine> DumpLine::ParseEdit(std::string_view text, simdjson::dom::parser& parser,
                                     const EditDefaults& defaults,
                                     FunctionRef<Result<EntryKind>(const EntryName&)> kind_of) {
  WEIR_ASSIGN_OR_RETURN(Members members, ReadMembers(text, parser));
  EntryName name = {defaults.operator_name};
  if (members.Has("operator")) {
    WEIR_RETURN_IF_ERROR(members.Take("operator", name.operator_name.emplace()));
  }
  WEIR_RETURN_IF_ERROR(members.Take("state", name.state));
  if (members.Has("kind")) WEIR_RETURN_IF_ERROR(members.Take("kind", name.kind.emplace()));
  DumpLine line = {.deletes = defaults.deletes, .state = name.state};
  if (members.Has("delete")) WEIR_RETURN_IF_ERROR(members.Take("delete", line.deletes));
  WEIR_ASSIGN_OR_RETURN(line.kind, kind_of(name));
  WEIR_RETURN_IF_ERROR(TakeMembersOfKind(members, /*is_edit=*/true, line));
  return line;
}

Status DumpLine::ForEachValue(FunctionRef<Status(const Json&)> visit) const {
  if (kind == EntryKind::kTimer) return {};
  if (kind != EntryKind::kList) return visit(value);
  simdjson::dom::array elements;
  if (value.get(elements) != simdjson::SUCCESS) {
    return Error(StatusCode::kInvalidArgument, "value: a list is an array, not {}",
                 Quote(simdjson::minify(value)));
  }
  for (std::uint64_t position = 0; const Json element : elements) {
    const Status status = visit(element);
    if (!status.ok()) return status.WithContext(fmt::format("element {}", position));
    ++position;
  }
  return {};
}

Status WrongKind(std::string_view state, EntryKind stored, EntryKind given) {
  return Error(StatusCode::kInvalidArgument, "state {} is of kind '{}', not '{}'", Quote(state),
               NameOf(stored), NameOf(given));
}

Status NoSuchSubtask(std::uint64_t subtask, std::size_t parallelism) {
  return Error(StatusCode::kInvalidArgument,
               "there is no subtask {}: the operator has a parallelism of {}", subtask,
               parallelism);
}

}  // namespace weir::rewrite
