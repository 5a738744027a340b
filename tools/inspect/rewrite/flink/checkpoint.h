#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tools/inspect/query/source.h"

namespace weir::rewrite {

// For messages.
std::string PlaceOf(const flink::OperatorMetadata& op, std::uint32_t subtask);

// Null if it has no state.
const flink::SubtaskMetadata* FindSubtask(const flink::OperatorMetadata& op, std::uint32_t index);

// Visits those that have keyed state, and adds their place to a failure.
Status ForEachKeyedSubtask(const flink::OperatorMetadata& op,
                           FunctionRef<Status(const flink::SubtaskMetadata&)> visit);

// Fails if the operator holds records of an unaligned checkpoint.
Status CheckNoneInFlight(const flink::OperatorMetadata& op);

// Whether the operator's keyed state is in Weir's own files. Otherwise it is canonical, or absent.
bool IsNative(const flink::OperatorMetadata& op);

// What a new savepoint is made of: a canonical one, or whatever Weir wrote under Flink. Its entries
// are read as they are stored. For one thread.
class FlinkCheckpoint {
 public:
  // Refuses another backend's state and files that are not there, so that a refusal comes before
  // hours of writing.
  static Result<std::unique_ptr<FlinkCheckpoint>> Open(std::string_view uri, query::Paths paths);

  const std::string& uri() const { return store_->uri(); }
  const flink::Metadata& metadata() const { return metadata_; }
  const flink::Directory& directory() const { return directory_; }
  query::FlinkFiles& files() { return files_; }

  // REQUIRES, for both: the subtask has keyed state.
  Result<flink::StateHeader> ReadHeader(const flink::SubtaskMetadata& subtask);
  using Visitor = FunctionRef<Status(const flink::StateHeader&, const flink::KeyedEntry&)>;
  Status ReadEntries(const flink::OperatorMetadata& op, const flink::SubtaskMetadata& subtask,
                     KeyGroupRange groups, Visitor visit);

  // REQUIRES: the part's tables are files of the handle.
  Result<std::shared_ptr<const TableSet>> TablesOf(const flink::IncrementalHandle& handle,
                                                   const Part& part);

 private:
  FlinkCheckpoint(std::unique_ptr<ObjectStore> store, query::Paths paths);
  Status Check(const flink::OperatorMetadata& op, const flink::SubtaskMetadata& subtask);
  Status CheckNative(const flink::OperatorMetadata& op, const flink::IncrementalHandle& handle);
  Status CheckFound(const flink::StreamHandle& stream);

  const std::unique_ptr<ObjectStore> store_;
  const bool follows_paths_;
  query::ReadLog log_;
  query::FlinkFiles files_;
  const flink::Directory directory_;
  flink::Metadata metadata_;
};

}  // namespace weir::rewrite
