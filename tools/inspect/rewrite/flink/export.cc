#include "tools/inspect/rewrite/flink/export.h"

#include <map>

#include "base/error.h"
#include "tools/inspect/flink/entry_decoder.h"
#include "tools/inspect/rewrite/flink/canonical_writer.h"

namespace weir::rewrite {
namespace {

using flink::DataType;
using flink::SubtaskMetadata;
using query::FlinkFiles;

// Whether getLength() of the type's serializer is negative, as far as that is known.
std::optional<bool> Varies(const DataType& type, std::optional<std::int32_t> recorded) {
  if (recorded) return *recorded < 0;
  return flink::HasKnownLength(type) ? std::optional(type.length < 0) : std::nullopt;
}

// Whether the key and the namespace are each followed by their length.
Result<bool> HasLengths(const FlinkFiles::Subtask& subtask, const FlinkFiles::Form& form) {
  if (flink::IsQueue(form.bytes)) return false;
  const std::optional<bool> key = Varies(subtask.header.key, subtask.key_length);
  const std::optional<bool> space = Varies(flink::NamespaceOf(form.bytes), form.namespace_length);
  if (key == false || space == false) return false;
  if (key && space) return true;
  return Error(StatusCode::kIncompatible,
               "release 0.1.0 did not record whether the {}s of the state {} vary in length, and "
               "only their serializer knows. Let the job use the state on this version, and export "
               "a new checkpoint",
               key ? "namespace" : "key", Quote(form.name));
}

// How a subtask's entries go into its stream.
struct Layout {
  std::vector<std::string> forms;
  // These two have a state for each of the part's.
  std::vector<std::size_t> ids;
  flink::StateHeader keys;  // Only its lengths count.
};

Result<Layout> LayoutOf(const FlinkFiles::Subtask& subtask) {
  std::vector<std::string> forms;
  std::map<std::string_view, std::size_t> id_of_name;
  for (const FlinkFiles::Form& form : subtask.forms) {
    if (!id_of_name.emplace(form.name, forms.size()).second) {
      return Error(StatusCode::kIncompatible,
                   "the state {} is stored with several serializers, since subtasks were joined "
                   "that had not all migrated it. Let the job use the state, and export a new "
                   "checkpoint",
                   Quote(form.name));
    }
    forms.push_back(form.bytes);
  }
  Layout layout{.forms = std::move(forms)};
  for (std::size_t i = 0; i < subtask.part.states.size(); ++i) {
    const std::string& name = subtask.part.states[i].descriptor.name;
    const auto id = id_of_name.find(name);
    if (id == id_of_name.end()) {
      return Error(StatusCode::kCorruption, "the state {} has no serializers", Quote(name));
    }
    WEIR_ASSIGN_OR_RETURN(const bool has_lengths, HasLengths(subtask, subtask.forms[id->second]));
    layout.ids.push_back(id->second);
    layout.keys.states.push_back({.kind = subtask.header.states[i].kind,
                                  .name_space = {.length = has_lengths ? DataType::kVariable : 0}});
  }
  return layout;
}

Result<flink::KeyGroupsHandle> Write(const flink::IncrementalHandle& handle,
                                     SavepointDraft& draft) {
  FlinkFiles& files = draft.source().files();
  WEIR_ASSIGN_OR_RETURN(const FlinkFiles::Subtask subtask, files.ReadSubtask(handle));
  WEIR_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(subtask));
  WEIR_ASSIGN_OR_RETURN(CanonicalWriter writer,
                        CanonicalWriter::Start(draft.folder(), subtask.key_serializer, layout.forms,
                                               handle.groups, subtask.part.key_groups));
  std::string scratch;
  WEIR_RETURN_IF_ERROR(
      files.ReadEntries(handle, {.groups = handle.groups}, [&](const flink::KeyedEntry& entry) {
        return writer.Add(entry.group, layout.ids[entry.state],
                          flink::JoinedKey(layout.keys, entry, scratch), entry.value);
      }));
  return std::move(writer).Finish();
}

}  // namespace

Status ExportCanonical(SavepointDraft& draft) {
  const std::vector<flink::OperatorMetadata>& operators = draft.source().metadata().operators;
  std::uint64_t subtasks = 0;
  bool has_canonical_state = false;
  // So that a refusal comes before hours of writing.
  for (const flink::OperatorMetadata& op : operators) {
    WEIR_RETURN_IF_ERROR(ForEachKeyedSubtask(op, [&](const SubtaskMetadata& subtask) -> Status {
      const auto* handle = std::get_if<flink::IncrementalHandle>(&subtask.keyed);
      has_canonical_state |= handle == nullptr;
      if (handle == nullptr) return {};
      ++subtasks;
      WEIR_ASSIGN_OR_RETURN(const auto state, draft.source().files().ReadSubtask(*handle));
      return LayoutOf(state).status();
    }));
  }
  // The State Processor API may leave some operators in each format.
  if (has_canonical_state && subtasks == 0) {
    return Error(StatusCode::kIncompatible, "{} is a canonical savepoint already",
                 Quote(draft.source().uri()));
  }
  for (std::uint64_t done = 0; const flink::OperatorMetadata& op : operators) {
    if (!IsNative(op)) continue;
    WEIR_RETURN_IF_ERROR(ForEachKeyedSubtask(op, [&](const SubtaskMetadata& subtask) -> Status {
      if (draft.progress()) draft.progress()("writing", done++, subtasks);
      WEIR_ASSIGN_OR_RETURN(flink::KeyGroupsHandle canonical,
                            Write(std::get<flink::IncrementalHandle>(subtask.keyed), draft));
      draft.SetKeyedState(op, subtask.index, std::move(canonical));
      return {};
    }));
  }
  return {};
}

}  // namespace weir::rewrite
