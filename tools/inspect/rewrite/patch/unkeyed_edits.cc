#include "tools/inspect/rewrite/patch/unkeyed_edits.h"

#include "base/coding.h"
#include "base/error.h"

namespace weir::rewrite {

Status UnkeyedEdits::Add(const DumpLine& line, std::string place, std::string value) {
  const Change change = {line.number,
                         line.deletes ? std::nullopt : std::optional(std::move(value))};
  const auto [known, is_new] = changes_.try_emplace(std::move(place), change);
  // A dump has a line of a broadcast map for each subtask.
  const bool is_broadcast = line.kind == EntryKind::kBroadcast;
  if (is_new || (is_broadcast && known->second.value == change.value)) return {};
  return Error(StatusCode::kInvalidArgument, "it gives the same entry as line {}{}",
               known->second.line,
               is_broadcast ? ", with another value, and all subtasks share a broadcast map" : "");
}

Status UnkeyedEdits::Apply(OperatorEntries& entries, DumpEntry entry, Show show_key,
                           Show show_value, PatchReport& report) const {
  const bool is_map = entry.kind == EntryKind::kBroadcast;
  for (std::uint64_t index = 0; std::string& value : entries.list) {
    std::string place;
    AppendBigEndian(index++, place);
    entries.map.emplace(std::move(place), std::move(value));
  }
  for (const auto& [place, change] : changes_) {
    std::optional<PatchReport::Shown> before;
    std::optional<PatchReport::Shown> after;
    if (const auto former = entries.map.extract(place)) before = {show_value(former.mapped())};
    if (change.value) after = {show_value(entries.map[place] = *change.value)};
    if (is_map) entry.user_key = show_key(place);
    WEIR_RETURN_IF_ERROR(report.Add(change.line, !change.value, entry, before, after));
  }
  if (is_map) return {};
  entries.list.clear();
  for (auto& [place, value] : std::exchange(entries.map, {})) {
    entries.list.push_back(std::move(value));
  }
  return {};
}

}  // namespace weir::rewrite
