#include "tools/inspect/dump_entry.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/check.h"
#include "serializers/json_integer.h"
#include "serializers/json_text.h"

namespace weir {
namespace {

constexpr std::array<std::string_view, 12> kKindNames = {
    "key-value", "window",      "session", "value", "list",  "map",
    "reducing",  "aggregating", "timer",   "split", "union", "broadcast"};

void AppendMember(std::string_view lead, std::string_view json, std::string& out) {
  out.append(lead).append(json);
}

void AppendNumber(std::string_view lead, auto number, std::string& out) {
  const fmt::format_int digits(number);
  out += lead;
  AppendJsonInteger({digits.data(), digits.size()}, out);
}

void AppendAllButValue(const DumpEntry& entry, std::string& out) {
  using enum EntryKind;
  out += R"({"operator":)";
  AppendJsonString(entry.operator_name, out);
  if (!entry.operator_title.empty()) {
    AppendJsonString(entry.operator_title, out += R"(,"operator_name":)");
  }
  AppendNumber(R"(,"subtask":)", entry.subtask, out);
  out += R"(,"state":)";
  AppendJsonString(entry.state, out);
  out.append(R"(,"kind":")").append(NameOf(entry.kind)).push_back('"');
  if (IsKeyed(entry.kind)) {
    AppendNumber(R"(,"key_group":)", entry.key_group, out);
    AppendMember(R"(,"key":)", entry.key, out);
    AppendMember(R"(,"namespace":)", entry.name_space, out);
  }
  if (entry.kind == kMap || entry.kind == kBroadcast)
    AppendMember(R"(,"user_key":)", entry.user_key, out);
  if (entry.kind == kSplit || entry.kind == kUnion) AppendNumber(R"(,"index":)", entry.index, out);
  if (entry.kind == kTimer) AppendNumber(R"(,"timestamp":)", entry.timestamp, out);
  if (!entry.filter_times.empty()) AppendMember(R"(,"filter_times":)", entry.filter_times, out);
}

}  // namespace

std::string_view NameOf(EntryKind kind) { return kKindNames[static_cast<std::size_t>(kind)]; }

std::optional<EntryKind> EntryKindNamed(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == kKindNames.end()) return std::nullopt;
  const auto kind = static_cast<EntryKind>(found - kKindNames.begin());
  return IsKafkas(kind) ? std::nullopt : std::optional(kind);  // No line names these.
}

void AppendRecord(const DumpEntry& entry, std::string& out) {
  AppendMember(R"("value":)", entry.value, out);
  if (!entry.record_timestamp.empty())
    AppendMember(R"(,"timestamp":)", entry.record_timestamp, out);
  if (!entry.headers.empty()) AppendMember(R"(,"headers":)", entry.headers, out);
}

void AppendDumpLine(const DumpEntry& entry, std::string& out) {
  if (IsKafkas(entry.kind)) {
    AppendJsonString(entry.operator_name, out += R"({"store":)");
    AppendMember(R"(,"key":)", entry.key, out);
    if (entry.kind != EntryKind::kKeyValue) AppendMember(R"(,"window":)", entry.name_space, out);
    AppendRecord(entry, out += ',');
  } else {
    AppendAllButValue(entry, out);
    if (entry.kind != EntryKind::kTimer) AppendMember(R"(,"value":)", entry.value, out);
  }
  out += kDumpLineEnd;
}

void AppendDumpLineBeforeValue(const DumpEntry& entry, std::string& out) {
  WEIR_CHECK(entry.kind != EntryKind::kTimer && !IsKafkas(entry.kind));
  AppendAllButValue(entry, out);
  out += R"(,"value":)";
}

}  // namespace weir
