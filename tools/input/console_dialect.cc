#include "tools/input/console_dialect.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "tools/input/json_fields.h"
#include "tools/input/kafka.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

constexpr std::string_view kNoHeaders = "NO_HEADERS";

struct LabelledField {
  std::string_view name;
  std::string_view number;  // Missing if the message has none.
};

// Removes a label and its number from the start of `line`.
std::optional<LabelledField> TakeLabelled(std::string_view& line) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kLabels = {
      {{"CreateTime:", "ts"},
       {"LogAppendTime:", "ts"},
       {"Partition:", "partition"},
       {"Offset:", "offset"},
       {"Delivery:", "delivery"},
       {"Epoch:", "epoch"}}};
  if (SkipPrefix(line, "NO_TIMESTAMP")) return LabelledField{"ts"};
  for (const auto& [label, name] : kLabels) {
    std::string_view rest = line;
    if (!SkipPrefix(rest, label)) continue;
    LabelledField field = {name};
    // A producer that sets no time leaves -1.
    if (!SkipPrefix(rest, "NOT_PRESENT") && !SkipPrefix(rest, "-1")) {
      field.number = TakeDigits(rest);
      if (field.number.empty()) break;
    }
    line = rest;
    return field;
  }
  return std::nullopt;
}

// How many bytes the JSON object takes with which `text` starts, if it does.
std::size_t SizeOfJsonObject(std::string_view text) {
  if (!StartsJsonObject(text)) return 0;
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string && text[at] == '\\') ++at;
    if (in_string) continue;
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
  }
  return text.size();
}

}  // namespace

std::optional<ConsoleDialect> ConsoleDialect::Of(const std::vector<std::string_view>& lines,
                                                 std::string separator, bool is_certain) {
  ConsoleDialect dialect;
  dialect.separator_ = std::move(separator);
  std::string_view first = lines.empty() ? "" : lines.front();
  while (const std::optional<LabelledField> field = TakeLabelled(first)) {
    if (std::ranges::count(dialect.labelled_, field->name) > 0) break;
    dialect.labelled_.push_back(field->name);
    if (!SkipPrefix(first, dialect.separator_)) break;
  }
  dialect.FindBareFields(lines);
  is_certain = is_certain || !dialect.labelled_.empty() || first.starts_with(kNoHeaders) ||
               (!dialect.bare_.empty() && dialect.ShowsJson(lines));
  return is_certain ? std::optional(std::move(dialect)) : std::nullopt;
}

Status ConsoleDialect::Split(std::string_view line, Visitor visit) const {
  const std::string_view whole = line;
  WEIR_RETURN_IF_ERROR(SplitLabelled(line, visit));
  for (const std::string_view name : bare_) {
    const std::optional<std::string_view> field = TakeField(line);
    if (!field) {
      return Error(StatusCode::kInvalidArgument,
                   "no {} ends the message's {}, as on the first lines: {}", Quote(separator_),
                   name, Quote(whole));
    }
    WEIR_RETURN_IF_ERROR(visit(name, *field));
  }
  return visit(kPayload, line);
}

Status ConsoleDialect::SplitLabelled(std::string_view& line, Visitor visit) const {
  const std::string_view whole = line;
  for (const std::string_view name : labelled_) {
    const std::optional<LabelledField> field = TakeLabelled(line);
    if (!field || field->name != name) {
      return Error(StatusCode::kInvalidArgument,
                   "the message has no {}, which the first one has; if messages hold line ends, "
                   "dump them with kcat -J: {}",
                   Quote(name), Quote(whole));
    }
    if (!SkipPrefix(line, separator_)) {
      return Error(StatusCode::kInvalidArgument,
                   "no {} follows the message's {}; give its key.separator as --separator: {}",
                   Quote(separator_), Quote(name), Quote(whole));
    }
    WEIR_RETURN_IF_ERROR(visit(name, field->number));
  }
  return {};
}

std::optional<std::string_view> ConsoleDialect::TakeField(std::string_view& line) const {
  const std::size_t end = line.find(separator_, SizeOfJsonObject(line));
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view field = line.substr(0, end);
  line.remove_prefix(end + separator_.size());
  return field;
}

// By most lines, so that a damaged one is reported and does not change the meaning of the others.
void ConsoleDialect::FindBareFields(const std::vector<std::string_view>& lines) {
  std::size_t messages = 0;
  std::size_t with_one = 0;
  std::size_t with_headers_and_key = 0;
  bool saw_no_headers = false;
  for (std::string_view line : lines) {
    if (!SplitLabelled(line, [](std::string_view, std::string_view) { return Status(); }).ok()) {
      continue;
    }
    ++messages;
    const std::optional<std::string_view> first = TakeField(line);
    if (!first) continue;
    ++with_one;
    saw_no_headers = saw_no_headers || first == kNoHeaders;
    const bool may_be_headers =
        first == kNoHeaders ||
        (first->find(':') != std::string_view::npos && !IsJsonObject(*first));
    if (may_be_headers && TakeField(line)) ++with_headers_and_key;
  }
  if (2 * with_headers_and_key > messages) {
    bare_ = {"headers", "key"};
  } else if (with_one > 0 && 2 * with_one >= messages) {
    bare_ = {saw_no_headers ? "headers" : "key"};
  }
}

// No header of CSV has an object for a name, and no line of JSON goes on after one.
bool ConsoleDialect::ShowsJson(const std::vector<std::string_view>& lines) const {
  for (const std::string_view line : lines) {
    std::string_view payload = line;
    for (std::size_t i = 0; i < bare_.size(); ++i) {
      if (!TakeField(payload)) return false;
    }
    if (IsJsonObject(payload)) return true;
    if (!IsBlankOrNull(payload)) return false;
    if (StartsJsonObject(line) && !Trim(payload).empty()) return true;
  }
  return false;
}

}  // namespace weir::input
