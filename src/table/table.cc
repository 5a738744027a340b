#include "table/table.h"

#include <rocksdb/iterator.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table_properties.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "table/block_index.h"
#include "table/rocksdb_bridge.h"
#include "table/row.h"
#include "table/scope_filter.h"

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

  std::size_t index_bytes = 0;  // At most. Zero once it is clear that BlockIndex declines the file.
  std::optional<BlockIndex> index;
  std::shared_ptr<void> index_reservation;
};

struct Table::Filter {
  std::uint32_t lines = 0;  // Zero if the file has no filter.
  std::shared_ptr<void> reservation;
  std::string bytes;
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
  opened->reader = std::make_unique<rocksdb::SstFileReader>(TableOptions(*opened->env, &cache_));
  WEIR_RETURN_IF_ERROR(FromRocksDb(opened->reader->Open(source_->path()), source_->path()));
  const auto properties = opened->reader->GetTableProperties();
  if (properties->index_partitions > 0 && properties->index_key_is_user_key != 0 &&
      properties->index_value_is_delta_encoded != 0) {
    opened->index_bytes = std::min<std::uint64_t>(properties->index_size, INT32_MAX);
  }
  opened_ = std::move(opened);
  return {};
}

// Null while the budget has no room for it.
Result<const BlockIndex*> Table::ResidentIndex() const {
  if (const BlockIndex* index = resident_index_.load(std::memory_order_acquire)) return index;
  WEIR_RETURN_IF_ERROR(EnsureOpen());
  const std::lock_guard lock(mutex_);
  Opened& opened = *opened_;
  if (opened.index) return &*opened.index;
  if (opened.index_bytes == 0) return nullptr;
  std::shared_ptr<void> room = cache_.Reserve(opened.index_bytes);
  if (!room) return nullptr;

  WEIR_ASSIGN_OR_RETURN(std::optional<BlockIndex> index,
                        BlockIndex::Load(*opened.file, info_->size, opened.index_bytes));
  if (!index) {
    opened.index_bytes = 0;
    return nullptr;
  }
  room.reset();
  opened.index_reservation = cache_.Reserve(index->bytes());
  if (!opened.index_reservation) return nullptr;  // Another thread has just taken the room.
  resident_index_.store(&opened.index.emplace(*std::move(index)), std::memory_order_release);
  return &*opened.index;
}

Result<bool> Table::Get(std::string_view key, BlockReader* reader, std::string& row) const {
  if (reader != nullptr) {
    WEIR_ASSIGN_OR_RETURN(const BlockIndex* index, ResidentIndex());
    if (index != nullptr) {
      WEIR_ASSIGN_OR_RETURN(const BlockIndex::Answer answer, index->Get(key, *reader, row));
      if (answer != BlockIndex::Answer::kDeclined) return answer == BlockIndex::Answer::kFound;
    }
  }
  WEIR_ASSIGN_OR_RETURN(Iterator rows, Iterate(Access::kScope));
  WEIR_RETURN_IF_ERROR(rows.Seek(key));
  if (rows.key() != key) return false;
  row = rows.row();
  return true;
}

Result<Table::Iterator> Table::Iterate(Access access) const {
  rocksdb::Iterator* entries = access == Access::kScope ? spare_.exchange(nullptr) : nullptr;
  if (entries == nullptr) {
    WEIR_RETURN_IF_ERROR(EnsureOpen());
    rocksdb::ReadOptions options;
    options.fill_cache = access == Access::kScope;
    entries = opened_->reader->NewIterator(options);
  }
  return Iterator(*this, access, entries);
}

Result<bool> Table::MayHoldScope(std::uint64_t hash) const {
  const Filter* filter = resident_filter_.load(std::memory_order_acquire);
  if (filter == nullptr) {
    WEIR_RETURN_IF_ERROR(LoadFilter());
    filter = resident_filter_.load(std::memory_order_acquire);
  }
  const std::uint32_t lines = filter_->lines;
  if (lines == 0) return true;
  const std::size_t offset = scope_filter::OffsetOf(hash, lines);
  if (filter != nullptr) return scope_filter::LineMayHold(&filter->bytes[offset], hash);

  WEIR_ASSIGN_OR_RETURN(Iterator rows, Iterate(Access::kScope));
  WEIR_ASSIGN_OR_RETURN(const std::string_view page, ReadPage(rows, lines, offset));
  return scope_filter::LineMayHold(&page[offset % scope_filter::kPageBytes], hash);
}

void Table::PrefetchScope(std::uint64_t hash) const {
  if (const Filter* filter = resident_filter_.load(std::memory_order_acquire)) {
    const char* line = filter->bytes.data() + scope_filter::OffsetOf(hash, filter->lines);
    __builtin_prefetch(line);
    __builtin_prefetch(line + scope_filter::kLineBytes - 1);
  }
}

// Finds the filter's size, and reads all of it if the budget has room. Else its pages go through
// the cache, like any rows.
Status Table::LoadFilter() const {
  const std::lock_guard lock(filter_mutex_);
  if (!filter_) {
    WEIR_ASSIGN_OR_RETURN(Iterator rows, Iterate(Access::kScan));
    WEIR_RETURN_IF_ERROR(rows.Seek(scope_filter::KeyOfPage(0, 0)));
    filter_ = std::make_unique<Filter>(Filter{.lines = scope_filter::LinesInKey(rows.key())});
  }
  const std::size_t size = filter_->lines * scope_filter::kLineBytes;
  std::shared_ptr<void> reservation = filter_->reservation ? nullptr : cache_.Reserve(size);
  if (!reservation) return {};

  WEIR_ASSIGN_OR_RETURN(Iterator rows, Iterate(Access::kScan));
  std::string bytes;
  bytes.reserve(size);
  while (bytes.size() < size) {
    WEIR_ASSIGN_OR_RETURN(const std::string_view page,
                          ReadPage(rows, filter_->lines, bytes.size()));
    bytes += page;
  }
  filter_->bytes = std::move(bytes);
  filter_->reservation = std::move(reservation);
  resident_filter_.store(filter_.get(), std::memory_order_release);
  return {};
}

Result<std::string_view> Table::ReadPage(Iterator& rows, std::uint32_t lines,
                                         std::size_t offset) const {
  using scope_filter::kPageBytes;
  const std::size_t page = offset / kPageBytes;
  const std::string key = scope_filter::KeyOfPage(lines, static_cast<std::uint32_t>(page));
  WEIR_RETURN_IF_ERROR(rows.Seek(key));
  const std::size_t size =
      std::min(kPageBytes, lines * scope_filter::kLineBytes - page * kPageBytes);
  if (rows.key() == key && rows.row().size() == size) return rows.row();
  return rows.Malformed("filter");
}

Table::Iterator::Iterator(Iterator&& other) noexcept
    : table_(other.table_),
      access_(other.access_),
      entries_(std::exchange(other.entries_, nullptr)),
      rows_(std::move(other.rows_)),
      key_(other.key_) {}

Table::Iterator::~Iterator() {
  // A spare iterator holds on to its block.
  if (entries_ != nullptr && access_ == Access::kScope &&
      (!valid() || row().size() < kLargeRowBytes)) {
    entries_ = table_.spare_.exchange(entries_);
  }
  delete entries_;
}

Status Table::Iterator::Seek(std::string_view key) {
  entries_->Seek(ToSlice(key));
  return EnterEntry(key);
}

Status Table::Iterator::Next() {
  if (rows_.Next()) [[likely]] {
    return Land();
  }
  key_ = {};
  if (rows_.malformed()) return Malformed("pack of rows");
  entries_->Next();
  return EnterEntry({});
}

// Finds the first row from `from` on, in this entry or a later one.
Status Table::Iterator::EnterEntry(std::string_view from) {
  key_ = {};
  for (; entries_->Valid(); entries_->Next()) {
    rows_.Open(ToView(entries_->key()), ToView(entries_->value()));
    if (rows_.NextFrom(from)) return Land();
    if (rows_.malformed()) return Malformed("pack of rows");
  }
  return FromRocksDb(entries_->status(), table_.source_->path());
}

Status Table::Iterator::Land() {
  const bool whole = rows_.key().size() >= ShortestKey(table_.info_->family);
  key_ = whole ? rows_.key() : std::string_view();
  return whole ? Status() : Malformed("key");
}

Status Table::Iterator::Malformed(std::string_view what) const {
  return Error(StatusCode::kCorruption, "table file '{}' holds a malformed {}",
               Printable(table_.source_->path()), what);
}

}  // namespace weir
