#pragma once

// The files that Weir's Flink backend stores in a checkpoint or native savepoint. docs/flink.md has
// the format.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "snapshot/part.h"
#include "snapshot/query/object_reader.h"
#include "snapshot/savepoint/savepoint.h"
#include "store/block_cache.h"

namespace weir::query {

class FlinkFiles final : public flink::BackendFiles {
 public:
  struct File {
    StoredFile expected;
    std::shared_ptr<const FileSource> source;
  };

  // All three must outlive this.
  FlinkFiles(ObjectStore& checkpoint, ReadLog& log, const BlockCache& cache)
      : directory_{&checkpoint}, log_(log), cache_(cache) {}

  Result<bool> Recognizes(const flink::IncrementalHandle& handle) override;
  Result<flink::StateHeader> ReadHeader(const flink::IncrementalHandle& handle) override;
  Status ReadEntries(const flink::IncrementalHandle& handle, KeyGroupRange wanted,
                     FunctionRef<Status(const flink::KeyedEntry&)> visit) override;

  // The subtask's table files. Reads only its meta stream, which has a checksum.
  Result<std::vector<File>> FilesOf(const flink::IncrementalHandle& handle);

 private:
  struct Subtask {
    Part part;
    flink::StateHeader header;  // Has a state for each of the part's.
  };

  Result<Subtask> ReadSubtask(const flink::IncrementalHandle& handle);
  Result<std::vector<File>> OpenFiles(const flink::IncrementalHandle& handle, const Part& part);
  Result<std::shared_ptr<const FileSource>> OpenFile(const flink::StreamHandle& stream);
  Result<std::shared_ptr<const FileSource>> OpenIn(const std::string& uri, ObjectRange file);

  struct Folder {
    std::unique_ptr<ObjectStore> store;
    std::unique_ptr<ObjectReader> reader;
  };

  flink::Directory directory_;
  ReadLog& log_;
  const BlockCache& cache_;
  std::map<std::string, Folder> folders_;  // By URI.
};

}  // namespace weir::query
