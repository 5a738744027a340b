#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "runtime/block_cache.h"
#include "table/row_pack.h"
#include "table/table_info.h"
#include "weir/status.h"

namespace rocksdb {
class Iterator;
}  // namespace rocksdb

namespace weir {

class BlockIndex;
class BlockReader;

// Where a file's bytes are: in a working directory, or in an object store.
class FileSource {
 public:
  virtual ~FileSource() = default;

  virtual Result<std::unique_ptr<File>> Open() const = 0;
  virtual const std::string& path() const = 0;
};

// Reads all of the file, and fails with kCorruption unless it has this size and hash.
Status VerifyContent(const FileSource& source, std::uint64_t size, const ContentHash& hash);

enum class Access {
  kScope,  // Reads a few rows, and fills the cache.
  kScan,   // Reads many, and leaves the cache as it is.
};

// An immutable file of sorted rows, in RocksDB's table format. It is opened on first use.
// Thread-safe.
class Table {
 public:
  // For one thread. Must not outlive its table.
  class Iterator {
   public:
    Iterator(Iterator&& other) noexcept;
    Iterator& operator=(Iterator&&) = delete;
    ~Iterator();

    Status Seek(std::string_view key);
    Status Next();

    bool valid() const { return !key_.empty(); }
    std::string_view key() const { return key_; }
    std::string_view row() const { return rows_.row(); }

   private:
    friend class Table;
    Iterator(const Table& table, Access access, rocksdb::Iterator* entries)
        : table_(table), access_(access), entries_(entries) {}
    Status EnterEntry(std::string_view from);
    Status Land();
    Status Malformed(std::string_view what) const;

    const Table& table_;
    Access access_;
    rocksdb::Iterator* entries_;
    RowUnpacker rows_;
    std::string_view key_;
  };

  Table(std::shared_ptr<const TableInfo> info, std::shared_ptr<const FileSource> source,
        BlockCache cache);
  ~Table();

  const TableInfo& info() const { return *info_; }
  const std::shared_ptr<const TableInfo>& shared_info() const { return info_; }
  const std::shared_ptr<const FileSource>& source() const { return source_; }

  Result<Iterator> Iterate(Access access) const;

  // False if the key is absent. With a reader the index stays in memory and no block does, which
  // suits many look-ups in a local file.
  Result<bool> Get(std::string_view key, BlockReader* reader, std::string& row) const;

  // False is certain. `hash` is scope_filter::HashOf() a key.
  Result<bool> MayHoldScope(std::uint64_t hash) const;
  void PrefetchScope(std::uint64_t hash) const;

 private:
  struct Opened;
  struct Filter;
  Status EnsureOpen() const;
  Result<const BlockIndex*> ResidentIndex() const;
  Status LoadFilter() const;
  Result<std::string_view> ReadPage(Iterator& rows, std::uint32_t lines, std::size_t offset) const;

  std::shared_ptr<const TableInfo> info_;
  std::shared_ptr<const FileSource> source_;
  BlockCache cache_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Opened> opened_;
  mutable std::mutex filter_mutex_;
  mutable std::unique_ptr<Filter> filter_;
  mutable std::atomic<const Filter*> resident_filter_ = nullptr;  // Once all of it is in memory.
  mutable std::atomic<const BlockIndex*> resident_index_ = nullptr;
  // Making an iterator costs more than most look-ups, so one is kept for the next.
  mutable std::atomic<rocksdb::Iterator*> spare_ = nullptr;
};

}  // namespace weir
