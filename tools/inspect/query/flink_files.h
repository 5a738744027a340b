#pragma once

// The files that Weir's Flink backend stores in a checkpoint or native savepoint. docs/flink.md has
// the format.

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/part.h"
#include "lsm/table_set.h"
#include "runtime/block_cache.h"
#include "tools/inspect/flink/savepoint.h"
#include "tools/inspect/query/object_reader.h"

namespace weir::query {

class FlinkFiles final : public flink::BackendFiles {
 public:
  struct File {
    StoredFile expected;
    const flink::StreamHandle* recorded;  // In the handle.
    ObjectStore* store;                   // Where it was looked for.
    ObjectReader* reader;
    ObjectRange range;
    std::shared_ptr<const FileSource> source;
  };

  // A state as Flink describes it.
  struct Form {
    std::string name;
    std::string bytes;
    std::optional<std::int32_t> namespace_length;  // What its serializer says, if it was recorded.
  };

  struct Subtask {
    Part part;
    std::uint32_t generation = 0;
    std::string key_serializer;
    std::optional<std::int32_t> key_length;
    std::vector<Form>
        forms;  // Two have one name if subtasks with different serializers were joined.
    flink::StateHeader header;  // Has a state for each of the part's.
  };

  // The first two must outlive this.
  FlinkFiles(ObjectStore& checkpoint, ReadLog& log, std::shared_ptr<BlockCache> cache)
      : job_(checkpoint.uri()),
        directory_{.store = &checkpoint, .job = &job_},
        log_(log),
        cache_(std::move(cache)) {}
  FlinkFiles(const FlinkFiles&) = delete;
  FlinkFiles& operator=(const FlinkFiles&) = delete;

  flink::JobFolders& job() { return job_; }

  Result<bool> Recognizes(const flink::IncrementalHandle& handle) override;
  Result<flink::StateHeader> ReadHeader(const flink::IncrementalHandle& handle) override;
  Status ReadEntries(const flink::IncrementalHandle& handle, const flink::Selection& selection,
                     FunctionRef<Status(const flink::KeyedEntry&)> visit) override;

  // Reads the meta stream, which has a checksum.
  Result<Subtask> ReadSubtask(const flink::IncrementalHandle& handle);

  // The part's files in ascending order, of which nothing is read yet.
  Result<std::vector<File>> OpenFiles(const flink::IncrementalHandle& handle, const Part& part);
  // REQUIRES: `files` are those of the part.
  Result<std::shared_ptr<const TableSet>> TablesOf(const Part& part, std::span<const File> files);

 private:
  Result<File> FindFile(const flink::StreamHandle& stream);

  flink::JobFolders job_;
  flink::Directory directory_;
  ReadLog& log_;
  std::shared_ptr<BlockCache> cache_;
  std::map<ObjectStore*, ObjectReader> readers_;
};

// The reverse of FlinkFiles::ReadSubtask(), in the newest format.
Result<std::string> EncodeMetaStream(const FlinkFiles::Subtask& subtask);

}  // namespace weir::query
