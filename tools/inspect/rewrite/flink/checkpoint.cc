#include "tools/inspect/rewrite/flink/checkpoint.h"

#include <algorithm>

#include "base/error.h"
#include "tools/inspect/flink/lookup.h"

namespace weir::rewrite {
namespace {

using flink::IncrementalHandle;
using flink::KeyGroupsHandle;
using flink::OperatorMetadata;
using flink::SubtaskMetadata;

constexpr std::size_t kCacheBytes = 8 << 20;

Status OfAnotherBackend() {
  return {StatusCode::kIncompatible,
          "another state backend than Weir wrote it, and it is no canonical savepoint"};
}

}  // namespace

std::string PlaceOf(const OperatorMetadata& op, std::uint32_t subtask) {
  return fmt::format("operator {}, subtask {}", flink::DescribeOperator(op), subtask);
}

const SubtaskMetadata* FindSubtask(const OperatorMetadata& op, std::uint32_t index) {
  const auto found = std::ranges::lower_bound(op.subtasks, index, {}, &SubtaskMetadata::index);
  return found != op.subtasks.end() && found->index == index ? &*found : nullptr;
}

Status ForEachKeyedSubtask(const OperatorMetadata& op,
                           FunctionRef<Status(const SubtaskMetadata&)> visit) {
  for (const SubtaskMetadata& subtask : op.subtasks) {
    if (std::holds_alternative<std::monostate>(subtask.keyed)) continue;
    WEIR_RETURN_IF_ERROR(visit(subtask).WithContext(PlaceOf(op, subtask.index)));
  }
  return {};
}

Status CheckNoneInFlight(const OperatorMetadata& op) {
  if (std::ranges::none_of(op.subtasks, [](const auto& one) { return one.in_flight_bytes > 0; }))
    return {};
  return Error(StatusCode::kIncompatible,
               "operator {} has records in flight, which this would lose or misdirect. Take a "
               "savepoint, or an aligned checkpoint",
               flink::DescribeOperator(op));
}

bool IsNative(const OperatorMetadata& op) {
  return std::ranges::any_of(op.subtasks, [](const SubtaskMetadata& subtask) {
    return std::holds_alternative<IncrementalHandle>(subtask.keyed);
  });
}

FlinkCheckpoint::FlinkCheckpoint(std::unique_ptr<ObjectStore> store, query::Paths paths)
    : store_(std::move(store)),
      follows_paths_(paths == query::Paths::kAlsoAsRecorded),
      files_(*store_, log_, std::make_shared<BlockCache>(kCacheBytes)),
      directory_{.store = store_.get(), .job = &files_.job()} {
  if (follows_paths_) files_.job().FollowRecordedUris();
}

Result<std::unique_ptr<FlinkCheckpoint>> FlinkCheckpoint::Open(std::string_view uri,
                                                               query::Paths paths) {
  WEIR_ASSIGN_OR_RETURN(const std::string folder, flink::ResolveCheckpoint(uri));
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ObjectStore> store, OpenObjectStore(folder));
  std::unique_ptr<FlinkCheckpoint> self(new FlinkCheckpoint(std::move(store), paths));
  WEIR_ASSIGN_OR_RETURN(self->metadata_, flink::ReadMetadata(self->directory_));
  for (const OperatorMetadata& op : self->metadata_.operators) {
    for (const SubtaskMetadata& subtask : op.subtasks) {
      WEIR_RETURN_IF_ERROR(self->Check(op, subtask).WithContext(PlaceOf(op, subtask.index)));
    }
  }
  return self;
}

Status FlinkCheckpoint::Check(const OperatorMetadata& op, const SubtaskMetadata& subtask) {
  for (const flink::StreamHandle& raw : subtask.RawStreams()) WEIR_RETURN_IF_ERROR(CheckFound(raw));
  for (const auto& channels : subtask.channels) {
    for (const auto& channel : channels) WEIR_RETURN_IF_ERROR(CheckFound(channel.stream));
  }
  if (subtask.operator_state) WEIR_RETURN_IF_ERROR(CheckFound(subtask.operator_state->stream));
  if (const auto* handle = std::get_if<KeyGroupsHandle>(&subtask.keyed)) {
    return handle->canonical && !IsNative(op) ? CheckFound(handle->stream) : OfAnotherBackend();
  }
  const auto* handle = std::get_if<IncrementalHandle>(&subtask.keyed);
  return handle != nullptr ? CheckNative(op, *handle) : Status();
}

Status FlinkCheckpoint::CheckNative(const OperatorMetadata& op, const IncrementalHandle& handle) {
  WEIR_RETURN_IF_ERROR(CheckFound(handle.meta));
  WEIR_ASSIGN_OR_RETURN(const bool ours, files_.Recognizes(handle));
  if (!ours) return OfAnotherBackend();
  WEIR_ASSIGN_OR_RETURN(const query::FlinkFiles::Subtask subtask, files_.ReadSubtask(handle));
  if (subtask.part.groups != handle.groups || subtask.part.key_groups != op.max_parallelism) {
    return {StatusCode::kCorruption, "_metadata gives it other key groups than its state has"};
  }
  for (const auto* list : {&handle.shared_files, &handle.private_files}) {
    for (const auto& file : *list) WEIR_RETURN_IF_ERROR(CheckFound(file.stream));
  }
  return files_.OpenFiles(handle, subtask.part).status();
}

Status FlinkCheckpoint::CheckFound(const flink::StreamHandle& stream) {
  if (!stream.absolute) return {};
  const Result<flink::Place> place = files_.job().Find(stream.path);
  if (place.ok() ? place->exists
                 : follows_paths_ || place.status().code() != StatusCode::kIncompatible) {
    return place.status();
  }
  return Error(
      StatusCode::kNotFound, "the file {} is {}", Quote(stream.path),
      follows_paths_
          ? "missing"
          : "missing, or not near the checkpoint; to look for it there, add --follow-paths");
}

Result<flink::StateHeader> FlinkCheckpoint::ReadHeader(const SubtaskMetadata& subtask) {
  if (const auto* own = std::get_if<IncrementalHandle>(&subtask.keyed)) {
    return files_.ReadHeader(*own);
  }
  flink::Input in(directory_, std::get<KeyGroupsHandle>(subtask.keyed).stream);
  return flink::ReadKeyedHeader(in);
}

Status FlinkCheckpoint::ReadEntries(const OperatorMetadata& op, const SubtaskMetadata& subtask,
                                    KeyGroupRange groups, Visitor visit) {
  flink::StateHeader header;
  const auto with_header = [&](const flink::KeyedEntry& entry) { return visit(header, entry); };
  if (const auto* own = std::get_if<IncrementalHandle>(&subtask.keyed)) {
    WEIR_ASSIGN_OR_RETURN(header, files_.ReadHeader(*own));
    return files_.ReadEntries(*own, {.groups = groups}, with_header);
  }
  const auto& canonical = std::get<KeyGroupsHandle>(subtask.keyed);
  flink::Input in(directory_, canonical.stream);
  WEIR_ASSIGN_OR_RETURN(header, flink::ReadKeyedHeader(in));
  return flink::ReadKeyedEntries(in, canonical, header, op.max_parallelism, groups, with_header);
}

Result<std::shared_ptr<const TableSet>> FlinkCheckpoint::TablesOf(const IncrementalHandle& handle,
                                                                  const Part& part) {
  WEIR_ASSIGN_OR_RETURN(const auto files, files_.OpenFiles(handle, part));
  return files_.TablesOf(part, files);
}

}  // namespace weir::rewrite
