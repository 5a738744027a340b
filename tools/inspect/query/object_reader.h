#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "backend/part.h"
#include "runtime/block_cache.h"
#include "runtime/file_source.h"
#include "snapshot/object_store/object_store.h"

namespace weir::query {

// A file that is stored as an object, or as a part of one.
struct ObjectRange {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Fails unless the object has exactly the file's size. A part of an object always passes.
Status CheckStoredSize(ObjectStore& store, const ObjectRange& file);

// What has been read of a snapshot's files. Manifests do not count.
struct ReadLog {
  void Add(std::string_view file, std::uint64_t count);

  std::set<std::string, std::less<>> files;
  std::uint64_t bytes = 0;
  std::function<void()> on_read;  // Optional.
};

// Reads files in place, in blocks that are large enough to be worth a request. It holds no
// descriptor, so a merge of thousands of files meets no limit. For one thread.
class ObjectReader {
 public:
  // `store` and `log` must outlive the reader, and the reader its files.
  ObjectReader(ObjectStore& store, ReadLog& log, std::shared_ptr<BlockCache> cache);

  // Widens the cache, and narrows the blocks of files opened from now on, so that a scan of the
  // part fetches no block twice.
  void PrepareToScan(const Part& part);

  // Reads nothing yet.
  std::shared_ptr<const FileSource> Open(ObjectRange file);

 private:
  class RangeSource;

  ObjectStore& store_;
  ReadLog& log_;
  std::shared_ptr<BlockCache> cache_;
  std::uint64_t block_bytes_;
  std::uint64_t room_ = 0;  // What it has added to the cache.
};

}  // namespace weir::query
