#pragma once

// The files that Weir's Flink backend stores in a checkpoint or native savepoint. docs/flink.md has
// the format.

#include <map>
#include <memory>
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

  struct Subtask {
    Part part;
    flink::StateHeader header;  // Has a state for each of the part's.
  };

  // The first two must outlive this.
  FlinkFiles(ObjectStore& checkpoint, ReadLog& log, std::shared_ptr<BlockCache> cache)
      : directory_{&checkpoint}, log_(log), cache_(std::move(cache)) {}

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
  Result<File> FileIn(const std::string& uri, const ObjectRange& range);

  struct Folder {
    std::unique_ptr<ObjectStore> store;
    std::unique_ptr<ObjectReader> reader;
  };

  flink::Directory directory_;
  ReadLog& log_;
  std::shared_ptr<BlockCache> cache_;
  std::map<std::string, Folder> folders_;  // By URI.
};

}  // namespace weir::query
