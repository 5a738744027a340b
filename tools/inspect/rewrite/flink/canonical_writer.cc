#include "tools/inspect/rewrite/flink/canonical_writer.h"

#include "base/error.h"

namespace weir::rewrite {

Result<CanonicalWriter> CanonicalWriter::Start(SavepointFolder& folder,
                                               std::string_view key_serializer,
                                               std::span<const std::string> states,
                                               KeyGroupRange groups,
                                               std::uint32_t max_parallelism) {
  if (states.size() > INT16_MAX) {
    return Error(StatusCode::kLimitExceeded, "a savepoint cannot have {} states", states.size());
  }
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<SavepointFolder::Output> file, folder.NewFile());
  file->buffer() = flink::EncodeKeyedHeader(key_serializer, states);
  return CanonicalWriter(folder, std::move(file), groups, max_parallelism);
}

Status CanonicalWriter::Add(KeyGroup group, std::size_t state, std::string_view joined_key,
                            std::string_view value) {
  WEIR_RETURN_IF_ERROR(entries_.Add(group, state, joined_key, value, file_->buffer()));
  return file_->Spill();
}

Result<flink::KeyGroupsHandle> CanonicalWriter::Finish() && {
  flink::KeyGroupsHandle handle = {
      .canonical = true, .groups = groups_, .offsets = std::move(entries_).Finish(file_->buffer())};
  WEIR_ASSIGN_OR_RETURN(handle.stream, folder_->Add(*file_));
  return handle;
}

}  // namespace weir::rewrite
