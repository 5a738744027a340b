#include "tools/inspect/rewrite/patch/report.h"

#include <algorithm>

#include "base/coding.h"

namespace weir::rewrite {
namespace {

using query::Change;

// A record is the change, the kind, the subtask and the time, and then these, each with its size.
auto TextsOf(auto& entry, auto& before, auto& after) {
  return std::array{&entry.operator_name, &entry.operator_title, &entry.state,
                    &entry.key,           &entry.name_space,     &entry.user_key,
                    &before.value,        &before.filter_times,  &after.value,
                    &after.filter_times};
}

}  // namespace

Status PatchReport::Add(std::uint64_t line, bool deletes, const DumpEntry& entry,
                        const std::optional<Shown>& before, const std::optional<Shown>& after) {
  if (entry.kind == EntryKind::kBroadcast &&
      !broadcast_.emplace(line, before ? std::optional(before->value) : std::nullopt).second) {
    return {};
  }
  if (before == after) {
    ++(deletes ? counts_.absent : counts_.unchanged);
    if (deletes) counts_.first_absent_line = std::min(counts_.first_absent_line, line);
    return {};
  }
  const Change change = !before ? Change::kAdded : !after ? Change::kRemoved : Change::kChanged;
  ++counts_.by_change[static_cast<int>(change)];
  std::string key;
  AppendBigEndian(line, key);
  std::string record = {static_cast<char>(change), static_cast<char>(entry.kind)};
  AppendBigEndian(entry.subtask, record);
  AppendTime(entry.timestamp, record);
  const Shown none;
  for (const std::string* text : TextsOf(entry, before ? *before : none, after ? *after : none)) {
    AppendSized(*text, record);
  }
  return differences_.Add(key, record);
}

Status PatchReport::Tell(query::DiffSink& sink) {
  return differences_.Drain([&](std::string_view, std::string_view record) -> Status {
    ByteReader in(record);
    query::Difference difference = {.change = static_cast<Change>(in.BigEndian<std::uint8_t>())};
    DumpEntry& entry = difference.entry;
    entry.kind = static_cast<EntryKind>(in.BigEndian<std::uint8_t>());
    entry.subtask = in.BigEndian<std::uint32_t>();
    entry.timestamp = in.Time();
    Shown before;
    Shown after;
    for (std::string* text : TextsOf(entry, before, after)) *text = in.Sized();
    difference.placed = entry.kind == EntryKind::kSplit || entry.kind == EntryKind::kUnion;
    if (before.filter_times != after.filter_times) {
      difference.filter_times = {before.filter_times, after.filter_times};
    }
    if (entry.kind != EntryKind::kTimer) return sink.Add(difference, before.value, after.value);
    WEIR_RETURN_IF_ERROR(sink.Begin(difference));
    return sink.End();
  });
}

}  // namespace weir::rewrite
