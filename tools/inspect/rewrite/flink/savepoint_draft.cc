#include "tools/inspect/rewrite/flink/savepoint_draft.h"

#include "base/error.h"

namespace weir::rewrite {
namespace {

using flink::IncrementalHandle;
using flink::OperatorMetadata;
using flink::StreamHandle;
using flink::SubtaskMetadata;

std::map<std::string, StreamHandle> FilesById(const SubtaskMetadata* subtask) {
  std::map<std::string, StreamHandle> files;
  const auto* handle =
      subtask != nullptr ? std::get_if<IncrementalHandle>(&subtask->keyed) : nullptr;
  if (handle == nullptr) return files;
  for (const auto* list : {&handle->shared_files, &handle->private_files}) {
    for (const auto& file : *list) files[file.local_name] = file.stream;
  }
  return files;
}

}  // namespace

Result<SavepointDraft> SavepointDraft::Create(FlinkCheckpoint& source,
                                              const std::string& destination, Scratch scratch,
                                              Progress progress) {
  WEIR_ASSIGN_OR_RETURN(auto folder, SavepointFolder::Create(destination, scratch));
  return SavepointDraft(source, std::move(folder), std::move(scratch), std::move(progress));
}

void SavepointDraft::SetKeyedState(const OperatorMetadata& op, std::uint32_t subtask,
                                   flink::KeyedHandle handle) {
  keyed_[{&op, subtask}] = std::move(handle);
}

void SavepointDraft::SetOperatorState(const OperatorMetadata& op, std::uint32_t subtask,
                                      std::optional<flink::OperatorStateHandle> handle) {
  unkeyed_[{&op, subtask}] = std::move(handle);
}

Status SavepointDraft::SetKeyedState(const OperatorMetadata& op, std::uint32_t subtask,
                                     const query::FlinkFiles::Subtask& state, const Draft& fresh) {
  // Flink makes a UUID of any name.
  IncrementalHandle handle = {.checkpoint_id = source_->metadata().checkpoint_id,
                              .backend_id = fmt::format("{}-{}", op.id, subtask),
                              .groups = state.part.groups};
  WEIR_ASSIGN_OR_RETURN(std::string meta, query::EncodeMetaStream(state));
  WEIR_ASSIGN_OR_RETURN(handle.meta, folder_->AddBytes(std::move(meta)));
  const std::map<std::string, StreamHandle> former = FilesById(FindSubtask(op, subtask));
  for (const StoredFile& file : state.part.Files()) {
    auto& [id, stream] =
        handle.private_files.emplace_back(IncrementalHandle::File{file.hash.ToHex()});
    if (const auto kept = former.find(id); kept != former.end()) {
      WEIR_RETURN_IF_ERROR(Copy(stream = kept->second));
      continue;
    }
    StreamHandle& stored = fresh_files_[file.hash];
    if (stored.path.empty()) {
      WEIR_ASSIGN_OR_RETURN(stored, folder_->Add({fresh.PathOf(file), file.size, file.hash}));
    }
    stream = stored;
  }
  SetKeyedState(op, subtask, std::move(handle));
  return {};
}

Status SavepointDraft::Copy(StreamHandle& stream) {
  if (flink::IsInline(stream)) return {};
  StreamHandle& copy = copies_[{stream.path, stream.offset, stream.size}];
  if (copy.path.empty()) {
    WEIR_ASSIGN_OR_RETURN(copy, folder_->AddCopy(source_->directory(), stream));
  }
  stream = copy;
  return {};
}

Status SavepointDraft::Copy(flink::KeyedHandle& handle) {
  if (auto* canonical = std::get_if<flink::KeyGroupsHandle>(&handle))
    return Copy(canonical->stream);
  auto* own = std::get_if<IncrementalHandle>(&handle);
  if (own == nullptr) return {};
  // No file of a savepoint is shared with the checkpoints that follow it.
  for (auto& file : std::exchange(own->shared_files, {})) own->private_files.push_back(file);
  for (auto& file : own->private_files) WEIR_RETURN_IF_ERROR(Copy(file.stream));
  return Copy(own->meta);
}

Result<std::optional<SubtaskMetadata>> SavepointDraft::Assemble(Place place) {
  const auto [op, index] = place;
  const SubtaskMetadata* former = FindSubtask(*op, index);
  const auto keyed = keyed_.find(place);
  const auto unkeyed = unkeyed_.find(place);
  const bool is_replaced = keyed != keyed_.end() || unkeyed != unkeyed_.end();
  if (former == nullptr && !is_replaced) return std::nullopt;
  SubtaskMetadata subtask = former != nullptr ? *former : SubtaskMetadata{.index = index};
  if (subtask.finished && is_replaced) {
    return Status(StatusCode::kIncompatible, "it has finished, and so can take no state");
  }
  if (keyed != keyed_.end()) {
    subtask.keyed = keyed->second;
  } else {
    WEIR_RETURN_IF_ERROR(Copy(subtask.keyed));
  }
  if (unkeyed != unkeyed_.end()) {
    subtask.operator_state = unkeyed->second;
  } else if (subtask.operator_state) {
    WEIR_RETURN_IF_ERROR(Copy(subtask.operator_state->stream));
  }
  if (subtask.raw_keyed) WEIR_RETURN_IF_ERROR(Copy(subtask.raw_keyed->stream));
  if (subtask.raw_operator_state) WEIR_RETURN_IF_ERROR(Copy(subtask.raw_operator_state->stream));
  for (auto& channels : subtask.channels) {
    for (flink::ChannelHandle& channel : channels) WEIR_RETURN_IF_ERROR(Copy(channel.stream));
  }
  return subtask;
}

Result<SnapshotInfo> SavepointDraft::Publish() {
  const std::vector<OperatorMetadata>& operators = source_->metadata().operators;
  flink::Metadata metadata = source_->metadata();
  metadata.operators.clear();
  for (std::uint64_t done = 0; const OperatorMetadata& former : operators) {
    if (progress_) progress_("storing", done++, operators.size());
    if (dropped_.contains(&former)) continue;
    OperatorMetadata& op = metadata.operators.emplace_back(former);
    if (max_parallelism_.contains(&former)) op.max_parallelism = max_parallelism_[&former];
    op.subtasks.clear();
    for (std::uint32_t index = 0; index < op.parallelism; ++index) {
      Result<std::optional<SubtaskMetadata>> subtask = Assemble({&former, index});
      if (!subtask.ok()) return subtask.status().WithContext(PlaceOf(op, index));
      if (auto& assembled = *subtask) op.subtasks.push_back(*std::move(assembled));
    }
  }
  WEIR_ASSIGN_OR_RETURN(const std::string bytes,
                        flink::EncodeMetadata(metadata, source_->directory()));
  WEIR_RETURN_IF_ERROR(folder_->Publish(bytes));
  return SnapshotInfo{.uri = folder_->uri(), .bytes = folder_->bytes()};
}

}  // namespace weir::rewrite
