#include "table/table_writer.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <rocksdb/options.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <new>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "table/table.h"

namespace weir {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

rocksdb::Slice ToSlice(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

struct HashedFile {
  std::unique_ptr<File> file;
  ContentHasher hasher;
  std::uint64_t size = 0;
  Status failure;  // RocksDB would lose its code.
};

class Appender final : public rocksdb::FSWritableFile {
 public:
  explicit Appender(HashedFile& out) : out_(out) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
    const std::string_view bytes(data.data(), data.size());
    out_.hasher.Add(bytes);
    if (out_.failure.ok()) out_.failure = out_.file->WriteAt(out_.size, bytes);
    out_.size += bytes.size();
    return out_.failure.ok() ? IOStatus::OK() : IOStatus::IOError();
  }

  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Sync(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return out_.size; }

 private:
  HashedFile& out_;
};

// Every path in it is this one file.
class SingleFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit SingleFileSystem(HashedFile& out)
      : FileSystemWrapper(rocksdb::FileSystem::Default()), out_(out) {}

  const char* Name() const override { return "weir.SingleFile"; }

  IOStatus NewWritableFile(const std::string&, const rocksdb::FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* result,
                           IODebugContext*) override {
    *result = std::make_unique<Appender>(out_);
    return IOStatus::OK();
  }

  // RocksDB asks for this after a failed write, but the file has an owner who removes it.
  IOStatus DeleteFile(const std::string&, const IOOptions&, IODebugContext*) override {
    return IOStatus::OK();
  }

 private:
  HashedFile& out_;
};

// The reader knows only what these make; see block.h.
rocksdb::Options TableOptions(rocksdb::Env& env, std::size_t block_bytes) {
  static const rocksdb::Options kDefaults;  // Making them anew would allocate a cache each time.
  rocksdb::Options options = kDefaults;
  options.env = &env;
  options.compression = rocksdb::kLZ4Compression;
  options.db_host_id.clear();

  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;  // The newest that all supported versions of RocksDB know.
  table.checksum = rocksdb::kXXH3;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.index_block_restart_interval = 1;
  // A key past the last entry of a block may be in the next block's first pack.
  table.index_shortening = rocksdb::BlockBasedTableOptions::IndexShorteningMode::kNoShortening;
  table.block_size = block_bytes;
  table.no_block_cache = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

rocksdb::EnvOptions SmallBuffer() {
  rocksdb::EnvOptions options;
  options.writable_file_max_buffer_size = 256 << 10;
  return options;
}

bool IsMemoryLeft() {
  return CatchOutOfMemory([] {
           ::operator delete(::operator new(64 << 10));
           return Status();
         })
      .ok();
}

}  // namespace

class TableWriter::Output {
 public:
  Output(std::unique_ptr<File> file, std::string path, std::size_t block_bytes)
      : out_{std::move(file)},
        path_(std::move(path)),
        env_(rocksdb::NewCompositeEnv(std::make_shared<SingleFileSystem>(out_))),
        writer_(std::make_unique<rocksdb::SstFileWriter>(SmallBuffer(),
                                                         TableOptions(*env_, block_bytes), nullptr,
                                                         /*invalidate_page_cache=*/false)) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  // RocksDB is not written for exceptions. Destroying its writer may crash once one has passed
  // through it, and allocates if it is unfinished. The backend has failed then, so it leaks once.
  ~Output() {
    if (in_rocksdb_ || (!finished_ && !IsMemoryLeft())) std::ignore = writer_.release();
  }

  Status Open() {
    return Call([&] { return writer_->Open(path_); });
  }
  Status operator()(std::string_view key, std::string_view value) {
    return Call([&] { return writer_->Put(ToSlice(key), ToSlice(value)); });
  }
  Status Finish() {
    WEIR_RETURN_IF_ERROR(Call([&] { return writer_->Finish(); }));
    finished_ = true;
    return {};
  }

  // The next entry starts no earlier.
  std::uint64_t bytes_in_whole_blocks() { return writer_->FileSize(); }
  const HashedFile& file() const { return out_; }

 private:
  Status Call(auto call) {
    in_rocksdb_ = true;
    const rocksdb::Status status = call();
    in_rocksdb_ = false;
    if (status.ok() || !out_.failure.ok()) return out_.failure;
    // What it refuses are keys out of order, which only a damaged input can give.
    return Error(StatusCode::kCorruption, "table file '{}': {}", Printable(path_),
                 Printable(status.ToString()));
  }

  HashedFile out_;
  std::string path_;
  std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::SstFileWriter> writer_;
  bool in_rocksdb_ = false;
  bool finished_ = false;
};

Result<std::unique_ptr<TableWriter>> TableWriter::Create(std::unique_ptr<File> file,
                                                         const std::string& path, Family family,
                                                         std::size_t block_bytes) {
  auto output = std::make_unique<Output>(std::move(file), path, block_bytes);
  WEIR_RETURN_IF_ERROR(output->Open());
  return std::unique_ptr<TableWriter>(new TableWriter(std::move(output), family));
}

TableWriter::TableWriter(std::unique_ptr<Output> output, Family family)
    : output_(std::move(output)), family_(family), stats_(family) {}

TableWriter::~TableWriter() = default;

Status TableWriter::Pack(std::string_view key, std::string_view row) {
  return packer_.Add(key, row, *output_);
}

Status TableWriter::Add(std::string_view key, std::string_view row, const ValuePointer* value) {
  WEIR_RETURN_IF_ERROR(Pack(key, row));
  const std::size_t scope_size = family_ == Family::kRows ? ScopeSize(key) : 0;
  if (family_ == Family::kRows) filter_.Add(key, scope_size);
  const std::size_t bytes = key.size() + row.size();
  stats_.Add(key, scope_size, row, bytes + (value != nullptr ? value->size : 0));
  sampler_.Add(key, row, bytes + (value != nullptr ? value->stored_size : 0));
  return {};
}

Result<TableInfo> TableWriter::Finish(std::vector<ValueFileUse> values) {
  TableInfo info = stats_.Finish(packer_.last_key());
  const std::uint64_t tail_start = output_->bytes_in_whole_blocks();
  std::string notes;
  AppendSamples(sampler_.Finish(), notes);
  // So two tables have the same hash only if they point into the same files.
  for (const ValueFileUse& use : values) {
    AppendBigEndian(use.file.hash.high, notes);
    AppendBigEndian(use.file.hash.low, notes);
  }
  WEIR_RETURN_IF_ERROR(Pack(Table::kNotesKey, notes));
  if (family_ == Family::kRows) {
    WEIR_RETURN_IF_ERROR(filter_.Finish(
        [&](std::string_view key, std::string_view page) { return Pack(key, page); }));
    info.filter_bytes = filter_.bytes();
  }
  WEIR_RETURN_IF_ERROR(packer_.Finish(*output_));
  WEIR_RETURN_IF_ERROR(output_->Finish());
  info.hash = output_->file().hasher.Digest();
  info.size = output_->file().size;
  info.tail_bytes = info.size - tail_start;
  info.values = std::move(values);
  return info;
}

}  // namespace weir
