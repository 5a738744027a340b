#include "tools/inspect/flink/entry.h"

namespace weir::flink {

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
  if (kind != EntryKind::kTimer) show(entry.value, line.value);
}

}  // namespace weir::flink
