#include "snapshot/query/savepoint_scan.h"

#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "serializers/scalar_text.h"

namespace weir::query {
namespace {

using Json = simdjson::dom::element;

template <typename T>
std::optional<T> NumberIn(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

int Order(auto a, auto b) { return a < b ? -1 : static_cast<int>(b < a); }

// The sign of "value minus operand", or nullopt if the two cannot be compared.
std::optional<int> Compare(Json value, std::string_view operand) {
  if (value.is_bool()) {
    if (operand != "true" && operand != "false") return std::nullopt;
    return Order(value.get_bool().value_unsafe(), operand == "true");
  }
  if (value.is_number()) {
    const auto integer = NumberIn<std::int64_t>(operand);
    if (integer && value.is_int64()) return Order(value.get_int64().value_unsafe(), *integer);
    const auto real = NumberIn<double>(operand);
    if (!real || std::isnan(*real)) return std::nullopt;
    return Order(value.get_double().value_unsafe(), *real);
  }
  std::string_view text;
  if (value.get(text) == simdjson::SUCCESS) return text.compare(operand);
  std::string bytes;
  std::string wanted;
  if (value["hex"].get(text) == simdjson::SUCCESS && ParseHex(text, bytes) &&
      ParseHex(operand, wanted)) {
    return bytes.compare(wanted);
  }
  return std::nullopt;
}

// Follows names and positions between dots.
std::optional<Json> Follow(Json json, std::string_view path) {
  while (!path.empty()) {
    const std::string_view step = path.substr(0, path.find('.'));
    path.remove_prefix(std::min(path.size(), step.size() + 1));
    const auto position = NumberIn<std::size_t>(step);
    const auto next = position && json.is_array() ? json.at(*position) : json[step];
    if (next.get(json) != simdjson::SUCCESS) return std::nullopt;
  }
  return json;
}

// The rest of a path that starts with the root.
std::optional<std::string_view> Below(std::string_view root, std::string_view path) {
  if (path == root) return "";
  if (!path.starts_with(root) || path[root.size()] != '.') return std::nullopt;
  return path.substr(root.size() + 1);
}

Json WithoutStamp(Json value) {
  Json inner;
  const bool stamped =
      value["ttl_timestamp"].is_int64() && value["value"].get(inner) == simdjson::SUCCESS;
  return stamped ? inner : value;
}

class Matcher {
 public:
  explicit Matcher(const Query& query) : query_(query), seen_(query.conditions.size()) {
    if (!query.key) return;
    Json json;
    if (key_parser_.parse(*query.key).get(json) == simdjson::SUCCESS) {
      key_json_ = simdjson::minify(json);
    }
    if (auto fields = SplitValues(*query.key); fields.ok()) key_fields_ = *std::move(fields);
  }

  Result<bool> Accepts(const DumpEntry& entry) {
    if (!query_.key && query_.conditions.empty()) return true;
    std::optional<Json> key;
    if (IsKeyed(entry.kind)) {
      WEIR_ASSIGN_OR_RETURN(key, Parse(key_parser_, entry.key));
    }
    if (query_.key && !(key && IsWantedKey(*key))) return false;
    if (query_.conditions.empty()) return true;
    tested_ = true;
    if (entry.kind == EntryKind::kTimer) return Passes(key, std::nullopt);

    WEIR_ASSIGN_OR_RETURN(const Json value, Parse(value_parser_, entry.value));
    if (entry.kind != EntryKind::kList || !value.is_array())
      return Passes(key, WithoutStamp(value));
    const simdjson::dom::array elements = value.get_array().value_unsafe();
    for (const Json element : elements) {
      if (Passes(key, WithoutStamp(element))) return true;
    }
    return false;
  }

  Status CheckFieldsWereSeen() const {
    const auto unseen = std::find(seen_.begin(), seen_.end(), false);
    if (!tested_ || unseen == seen_.end()) return {};
    return Error(StatusCode::kNotFound,
                 "no entry has a field {}; write a path such as key, value, value.0 or value.price",
                 Quote(query_.conditions[unseen - seen_.begin()].field));
  }

 private:
  static Result<Json> Parse(simdjson::dom::parser& parser, const std::string& text) {
    Json json;
    const simdjson::error_code error = parser.parse(text).get(json);
    if (error == simdjson::SUCCESS) return json;
    return Error(StatusCode::kLimitExceeded, "cannot search {}: {}", Quote(text),
                 simdjson::error_message(error));
  }

  bool IsWantedKey(Json key) const {
    if (simdjson::minify(key) == key_json_) return true;
    if (!key.is_array()) {
      const bool is_json_string = key_json_.starts_with('"');
      return !is_json_string && query_.key && Compare(key, *query_.key) == 0;
    }
    const simdjson::dom::array fields = key.get_array().value_unsafe();
    if (fields.size() != key_fields_.size()) return false;
    auto text = key_fields_.begin();
    for (const Json field : fields) {
      if (Compare(field, *text++) != 0) return false;
    }
    return true;
  }

  static std::optional<Json> Find(std::string_view name, std::optional<Json> key,
                                  std::optional<Json> value) {
    if (const auto path = Below("key", name)) return key ? Follow(*key, *path) : std::nullopt;
    if (const auto path = Below("value", name)) return value ? Follow(*value, *path) : std::nullopt;
    const std::optional<Json> in_value = value ? Follow(*value, name) : std::nullopt;
    return in_value || !key ? in_value : Follow(*key, name);
  }

  bool Passes(std::optional<Json> key, std::optional<Json> value) {
    bool passes = true;
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      const Condition& condition = query_.conditions[i];
      const std::optional<Json> field = Find(condition.field, key, value);
      if (field) seen_[i] = true;
      passes = passes && field && std::ranges::any_of(condition.operands, [&](const auto& operand) {
                 const std::optional<int> order = Compare(*field, operand);
                 return order && Holds(condition.comparison, *order);
               });
    }
    return passes;
  }

  const Query& query_;
  std::string key_json_;  // Empty if the key is not JSON.
  std::vector<std::string> key_fields_;
  bool tested_ = false;
  std::vector<bool> seen_;  // For each condition.
  simdjson::dom::parser key_parser_;
  simdjson::dom::parser value_parser_;
};

Status CheckStateExists(const flink::Savepoint& savepoint, const std::string& name) {
  WEIR_ASSIGN_OR_RETURN(const auto operators, savepoint.Describe());
  std::set<std::string> names;
  for (const flink::OperatorSummary& op : operators) {
    for (const flink::StateSummary& state : op.states) {
      if (state.name == name) return {};
      names.insert(Quote(state.name));
    }
  }
  return Error(StatusCode::kNotFound, "the savepoint has no state {}; it has {}", Quote(name),
               names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

}  // namespace

Status ScanSavepoint(const flink::Savepoint& savepoint, const Query& query, EntrySink& sink) {
  Matcher matcher(query);
  bool any_entry = false;
  const flink::Selection selection{.state = query.prune ? query.state : std::nullopt};
  WEIR_RETURN_IF_ERROR(savepoint.Scan(selection, [&](const DumpEntry& entry) -> Status {
    if (query.state && entry.state != *query.state) return {};
    any_entry = true;
    WEIR_ASSIGN_OR_RETURN(const bool accepted, matcher.Accepts(entry));
    return accepted ? sink.Add(entry) : Status();
  }));
  if (query.state && !any_entry) return CheckStateExists(savepoint, *query.state);
  return matcher.CheckFieldsWereSeen();
}

}  // namespace weir::query
