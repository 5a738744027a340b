#pragma once

#include <string>

#include "support/assertions.h"
#include "tools/inspect/flink/metadata.h"
#include "tools/inspect/flink/state_stream.h"

namespace weir::test {

// Calls visit(header, entry) for the keyed entries of a canonical savepoint, where their header can
// be read.
void ForEachStoredEntry(const std::string& folder, auto visit) {
  const auto store = Must(OpenObjectStore(folder));
  const flink::Directory directory = {store.get()};
  const flink::Metadata metadata = Must(flink::ReadMetadata(directory));
  for (const flink::OperatorMetadata& op : metadata.operators) {
    for (const flink::SubtaskMetadata& subtask : op.subtasks) {
      const auto* handle = std::get_if<flink::KeyGroupsHandle>(&subtask.keyed);
      if (handle == nullptr) continue;
      flink::Input in(directory, handle->stream);
      const Result<flink::StateHeader> header = ReadKeyedHeader(in);
      if (!in.unknown_class().empty()) continue;
      Must(header.status());
      Must(ReadKeyedEntries(in, *handle, *header, op.max_parallelism, handle->groups,
                            [&](const flink::KeyedEntry& stored) {
                              visit(*header, stored);
                              return Status();
                            }));
    }
  }
}

}  // namespace weir::test
