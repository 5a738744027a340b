#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "snapshot/object_store/object_store.h"
#include "table/table.h"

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
  // `at_once` is how many files are read side by side. `store` and `log` must outlive the reader,
  // and the reader its files.
  ObjectReader(ObjectStore& store, ReadLog& log, std::size_t at_once);

  // Reads nothing yet.
  std::shared_ptr<const FileSource> Open(ObjectRange file);

 private:
  class RangeFile;
  class RangeSource;
  using BlockId = std::pair<std::string, std::uint64_t>;  // An object and an offset in it.
  using Blocks = std::list<std::pair<BlockId, std::string>>;

  // The bytes from `offset` to the end of their block. Valid until the next call.
  Result<std::string_view> BytesAt(const ObjectRange& file, std::uint64_t offset);

  ObjectStore& store_;
  ReadLog& log_;
  std::uint64_t block_bytes_;
  std::size_t capacity_;
  Blocks blocks_;  // The latest to be used comes first.
  std::map<BlockId, Blocks::iterator> index_;
};

}  // namespace weir::query
