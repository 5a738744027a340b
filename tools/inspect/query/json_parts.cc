#include "tools/inspect/query/json_parts.h"

#include <simdjson.h>

#include "base/check.h"

namespace weir::query {
namespace {

bool IsClosing(char c) { return c == ']' || c == '}'; }

}  // namespace

bool JsonParts::Next() {
  if (rest_.size() < 2 || IsClosing(rest_[0]) || IsClosing(rest_[1])) return false;
  if (named_) name_ = TakeAfterSeparator();
  value_ = TakeAfterSeparator();
  return true;
}

std::string_view JsonParts::TakeAfterSeparator() {
  std::size_t end = 1;
  bool in_string = false;
  for (int depth = 0; end < rest_.size(); ++end) {
    const char c = rest_[end];
    if (in_string) {
      in_string = c != '"';
      if (c == '\\') ++end;
    } else if (c == '"') {
      in_string = true;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (depth == 0 && (c == ',' || c == ':' || IsClosing(c))) {
      break;
    } else if (IsClosing(c)) {
      --depth;
    }
  }
  const std::string_view part = rest_.substr(1, end - 1);
  rest_ = rest_.substr(end);
  return part;
}

bool HasParts(std::string_view json) {
  if (json.starts_with(R"({"hex":")") || json.starts_with(R"({"raw_hex":")")) {
    return json.find(',') != std::string_view::npos;
  }
  return json.starts_with('{') || json.starts_with('[');
}

Stamped Stamped::Split(std::string_view json) {
  if (!json.starts_with(R"({"ttl_timestamp":)")) return {.value = json};
  JsonParts parts(json);
  parts.Next();
  const std::string_view stamp = parts.value();
  if (!parts.Next() || parts.name() != R"("value")") return {.value = json};
  const std::string_view value = parts.value();
  return parts.Next() ? Stamped{.value = json} : Stamped{stamp, value};
}

std::string_view Unescaped(std::string_view json, std::string& scratch) {
  if (json.find('\\') == std::string_view::npos) return json.substr(1, json.size() - 2);
  simdjson::dom::parser parser;
  std::string_view text;
  WEIR_CHECK(parser.parse(json.data(), json.size()).get(text) == simdjson::SUCCESS);
  return scratch = text;
}

}  // namespace weir::query
