#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tools/inspect/flink/state_stream.h"
#include "tools/inspect/rewrite/flink/savepoint_folder.h"

namespace weir::rewrite {

// Writes the keyed state of one subtask of a canonical savepoint.
class CanonicalWriter {
 public:
  // The serializer and the states are as a header stores them.
  static Result<CanonicalWriter> Start(SavepointFolder& folder, std::string_view key_serializer,
                                       std::span<const std::string> states, KeyGroupRange groups,
                                       std::uint32_t max_parallelism);

  // The groups must ascend. `state` is a position in the header.
  Status Add(KeyGroup group, std::size_t state, std::string_view joined_key,
             std::string_view value);

  Result<flink::KeyGroupsHandle> Finish() &&;

 private:
  CanonicalWriter(SavepointFolder& folder, std::unique_ptr<SavepointFolder::Output> file,
                  KeyGroupRange groups, std::uint32_t max_parallelism)
      : folder_(&folder),
        file_(std::move(file)),
        groups_(groups),
        entries_(groups, max_parallelism, file_->size()) {}

  SavepointFolder* folder_;
  std::unique_ptr<SavepointFolder::Output> file_;
  KeyGroupRange groups_;
  flink::KeyedEntryWriter entries_;
};

}  // namespace weir::rewrite
