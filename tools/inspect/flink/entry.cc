#include "tools/inspect/flink/entry.h"

#include "tools/inspect/flink/value_decoder.h"

namespace weir::flink {
namespace {

void ShowElements(const Entry& entry, std::string& json) {
  json.assign(1, '[');
  ForEachElement(entry, [&](Value element) {
    if (json.size() > 1) json += ',';
    AppendJson(element, json);
    return true;
  });
  json += ']';
}

}  // namespace

void ForEachElement(const Entry& entry, FunctionRef<bool(Value)> visit) {
  ValueTree element;
  DecodeElements(entry.state->value, entry.elements.value_or(""), element, visit);
}

void ToDumpEntry(const Entry& entry, DumpEntry& line) {
  const auto show = [](const ValueTree& tree, std::string& json) {
    json.clear();
    AppendJson(tree.root(), json);
  };
  const EntryKind kind = entry.state->kind;
  line.operator_name = entry.operator_name;
  line.subtask = entry.subtask;
  line.state = entry.state->name;
  line.kind = kind;
  line.key_group = entry.key_group;
  line.timestamp = entry.timestamp;
  line.index = entry.index;
  if (IsKeyed(kind)) {
    show(entry.key, line.key);
    show(entry.name_space, line.name_space);
  }
  if (IsKeyed(kind) || kind == EntryKind::kBroadcast) show(entry.user_key, line.user_key);
  if (entry.elements) return ShowElements(entry, line.value);
  if (kind != EntryKind::kTimer) show(entry.value, line.value);
}

}  // namespace weir::flink
