#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "tools/inspect/rewrite/draft.h"
#include "tools/inspect/rewrite/flink/checkpoint.h"
#include "tools/inspect/rewrite/flink/savepoint_folder.h"

namespace weir::rewrite {

// A savepoint that has all of a checkpoint but what is replaced here, and needs none of its files.
// Unless it is published, it leaves its folder empty.
class SavepointDraft {
 public:
  // The source must outlive it.
  static Result<SavepointDraft> Create(FlinkCheckpoint& source, const std::string& destination,
                                       Scratch scratch, Progress progress = {});

  FlinkCheckpoint& source() { return *source_; }
  SavepointFolder& folder() { return *folder_; }
  const Scratch& scratch() const { return scratch_; }
  const Progress& progress() const { return progress_; }

  // Operators are those of the source, and the streams of handles are in the folder.
  void Drop(const flink::OperatorMetadata& op) { dropped_.insert(&op); }
  void SetMaxParallelism(const flink::OperatorMetadata& op, std::uint32_t groups) {
    max_parallelism_[&op] = groups;
  }
  void SetKeyedState(const flink::OperatorMetadata& op, std::uint32_t subtask,
                     flink::KeyedHandle handle);
  void SetOperatorState(const flink::OperatorMetadata& op, std::uint32_t subtask,
                        std::optional<flink::OperatorStateHandle> handle);
  // Stores keyed state as Weir's backend does. Each of its files is one of `fresh`, or else one
  // that the subtask had.
  Status SetKeyedState(const flink::OperatorMetadata& op, std::uint32_t subtask,
                       const query::FlinkFiles::Subtask& state, const Draft& fresh);

  Result<SnapshotInfo> Publish();

 private:
  using Place = std::pair<const flink::OperatorMetadata*, std::uint32_t>;

  SavepointDraft(FlinkCheckpoint& source, std::unique_ptr<SavepointFolder> folder, Scratch scratch,
                 Progress progress)
      : source_(&source),
        folder_(std::move(folder)),
        scratch_(std::move(scratch)),
        progress_(std::move(progress)) {}
  Result<std::optional<flink::SubtaskMetadata>> Assemble(Place place);
  Status Copy(flink::KeyedHandle& handle);
  Status Copy(flink::StreamHandle& stream);

  FlinkCheckpoint* source_;
  std::unique_ptr<SavepointFolder> folder_;
  Scratch scratch_;
  Progress progress_;
  std::set<const flink::OperatorMetadata*> dropped_;
  std::map<const flink::OperatorMetadata*, std::uint32_t> max_parallelism_;
  std::map<Place, flink::KeyedHandle> keyed_;
  std::map<Place, std::optional<flink::OperatorStateHandle>> unkeyed_;
  // Subtasks may share a table, and the channels of one share a stream.
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, flink::StreamHandle> copies_;
  std::map<ContentHash, flink::StreamHandle> fresh_files_;
};

}  // namespace weir::rewrite
