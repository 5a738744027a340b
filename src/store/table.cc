#include "store/table.h"

#include <rocksdb/iterator.h>
#include <rocksdb/sst_file_reader.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "store/rocksdb_bridge.h"

namespace weir {
namespace {

Result<std::unique_ptr<File>> OpenWithSize(const FileSource& source, std::uint64_t size) {
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<File> file, source.Open());
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t actual, file->Size());
  if (actual != size) {
    return Error(StatusCode::kCorruption, "file '{}' is damaged: it has {} bytes instead of {}",
                 Printable(source.path()), actual, size);
  }
  return file;
}

}  // namespace

Status VerifyContent(const FileSource& source, std::uint64_t size, const ContentHash& hash) {
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<File> file, OpenWithSize(source, size));
  std::vector<char> buffer(std::min<std::uint64_t>(size, 128 << 10));
  ContentHasher hasher;
  for (std::uint64_t offset = 0; offset < size; offset += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), size - offset));
    WEIR_RETURN_IF_ERROR(file->ReadAt(offset, buffer));
    hasher.Add({buffer.data(), buffer.size()});
  }
  if (hasher.Digest() == hash) return {};
  return Error(StatusCode::kCorruption, "file '{}' is damaged: its checksum is {} instead of {}",
               Printable(source.path()), hasher.Digest().ToHex(), hash.ToHex());
}

struct Table::Opened {
  std::unique_ptr<File> file;
  std::unique_ptr<rocksdb::Env> env;
  std::unique_ptr<rocksdb::SstFileReader> reader;
};

Table::Table(std::shared_ptr<const TableInfo> info, std::shared_ptr<const FileSource> source,
             BlockCache cache)
    : info_(std::move(info)), source_(std::move(source)), cache_(std::move(cache)) {}

Table::~Table() { delete spare_.load(); }

Status Table::EnsureOpen() const {
  const std::lock_guard lock(mutex_);
  if (opened_) return {};
  auto opened = std::make_unique<Opened>();
  WEIR_ASSIGN_OR_RETURN(opened->file, OpenWithSize(*source_, info_->size));
  opened->env = NewSingleFileEnv(*opened->file, info_->size, nullptr);
  opened->reader =
      std::make_unique<rocksdb::SstFileReader>(TableOptions(info_->family, *opened->env, &cache_));
  WEIR_RETURN_IF_ERROR(FromRocksDb(opened->reader->Open(source_->path()), source_->path()));
  opened_ = std::move(opened);
  return {};
}

Result<Table::Iterator> Table::Iterate(Access access) const {
  rocksdb::Iterator* rows = access == Access::kScope ? spare_.exchange(nullptr) : nullptr;
  if (rows == nullptr) {
    WEIR_RETURN_IF_ERROR(EnsureOpen());
    rocksdb::ReadOptions options;
    options.total_order_seek = access == Access::kScan;
    options.fill_cache = access == Access::kScope;
    rows = opened_->reader->NewIterator(options);
  }
  return Iterator(*this, access, rows);
}

Table::Iterator::Iterator(Iterator&& other) noexcept
    : table_(other.table_),
      access_(other.access_),
      rows_(std::exchange(other.rows_, nullptr)),
      key_(other.key_) {}

Table::Iterator::~Iterator() {
  if (rows_ != nullptr && access_ == Access::kScope) rows_ = table_.spare_.exchange(rows_);
  delete rows_;
}

Status Table::Iterator::Seek(std::string_view key) {
  rows_->Seek(ToSlice(key));
  return Land();
}

Status Table::Iterator::Next() {
  rows_->Next();
  return Land();
}

std::string_view Table::Iterator::row() const { return ToView(rows_->value()); }

Status Table::Iterator::Land() {
  key_ = {};
  if (!rows_->Valid()) return FromRocksDb(rows_->status(), table_.source_->path());
  const std::string_view key = ToView(rows_->key());
  if (key.size() < ShortestKey(table_.info_->family)) {
    return Error(StatusCode::kCorruption, "table file '{}' holds a malformed key",
                 Printable(table_.source_->path()));
  }
  key_ = key;
  return {};
}

}  // namespace weir
