#include "table/rocksdb_bridge.h"

#include <rocksdb/file_system.h>
#include <rocksdb/table.h>

#include <algorithm>

#include "base/error.h"

namespace weir {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

IOStatus ToRocksDb(const Status& status) {
  return status.ok() ? IOStatus::OK() : IOStatus::IOError(ToSlice(status.message()));
}

class Reader final : public rocksdb::FSRandomAccessFile {
 public:
  Reader(File& file, std::uint64_t size) : file_(file), size_(size) {}

  IOStatus Read(std::uint64_t offset, std::size_t count, const IOOptions&, rocksdb::Slice* result,
                char* scratch, IODebugContext*) const override {
    count = std::min<std::uint64_t>(count, size_ - std::min(offset, size_));
    const Status status = file_.ReadAt(offset, {scratch, count});
    *result = {scratch, status.ok() ? count : 0};
    return ToRocksDb(status);
  }

  // The kernel reads ahead. Declining would make RocksDB do it, in buffers outside the budget.
  IOStatus Prefetch(std::uint64_t, std::size_t, const IOOptions&, IODebugContext*) override {
    return IOStatus::OK();
  }

 private:
  File& file_;
  std::uint64_t size_;
};

class Writer final : public rocksdb::FSWritableFile {
 public:
  Writer(File& file, ContentHasher& hasher) : file_(file), hasher_(hasher) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
    hasher_.Add(ToView(data));
    const Status status = file_.WriteAt(size_, ToView(data));
    size_ += data.size();
    return ToRocksDb(status);
  }

  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Sync(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return size_; }

 private:
  File& file_;
  ContentHasher& hasher_;
  std::uint64_t size_ = 0;
};

class SingleFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  SingleFileSystem(File& file, std::uint64_t size, ContentHasher* hasher)
      : FileSystemWrapper(rocksdb::FileSystem::Default()),
        file_(file),
        size_(size),
        hasher_(hasher) {}

  const char* Name() const override { return "weir.SingleFile"; }

  IOStatus NewRandomAccessFile(const std::string&, const rocksdb::FileOptions&,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                               IODebugContext*) override {
    *result = std::make_unique<Reader>(file_, size_);
    return IOStatus::OK();
  }

  IOStatus NewWritableFile(const std::string&, const rocksdb::FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* result,
                           IODebugContext*) override {
    *result = std::make_unique<Writer>(file_, *hasher_);
    return IOStatus::OK();
  }

  IOStatus GetFileSize(const std::string&, const IOOptions&, std::uint64_t* size,
                       IODebugContext*) override {
    *size = size_;
    return IOStatus::OK();
  }

  // RocksDB asks for this after a failed write, but the file has an owner who removes it.
  IOStatus DeleteFile(const std::string&, const IOOptions&, IODebugContext*) override {
    return IOStatus::OK();
  }

 private:
  File& file_;
  std::uint64_t size_;
  ContentHasher* hasher_;
};

}  // namespace

Status FromRocksDb(const rocksdb::Status& status, std::string_view file_name) {
  if (status.ok()) return {};
  return Error(status.IsIOError() ? StatusCode::kIoError : StatusCode::kCorruption,
               "table file '{}': {}", Printable(file_name), Printable(status.ToString()));
}

std::unique_ptr<rocksdb::Env> NewSingleFileEnv(File& file, std::uint64_t size,
                                               ContentHasher* hasher) {
  return rocksdb::NewCompositeEnv(std::make_shared<SingleFileSystem>(file, size, hasher));
}

rocksdb::Options TableOptions(rocksdb::Env& env, const BlockCache* cache) {
  static const rocksdb::Options kDefaults;  // Making them anew would allocate a cache each time.
  rocksdb::Options options = kDefaults;
  options.env = &env;
  options.compression = rocksdb::kLZ4Compression;
  options.db_host_id.clear();

  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;  // The newest that all supported versions of RocksDB read.
  table.checksum = rocksdb::kXXH3;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  // A key past the last entry of a block may be in the next block's first pack.
  table.index_shortening = rocksdb::BlockBasedTableOptions::IndexShorteningMode::kNoShortening;
  if (cache != nullptr) {
    table.block_cache = cache->blocks();
    table.cache_index_and_filter_blocks = true;
    table.metadata_cache_options.top_level_index_pinning = rocksdb::PinningTier::kAll;
  } else {
    table.no_block_cache = true;
  }
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

}  // namespace weir
