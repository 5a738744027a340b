#include "lsm/run_writer.h"

#include <rocksdb/sst_file_writer.h>

#include "lsm/key_bounds.h"
#include "table/rocksdb_bridge.h"
#include "table/row_pack.h"
#include "table/scope_filter.h"
#include "table/table_stats.h"

namespace weir {

struct RunWriter::OpenFile {
  explicit OpenFile(Family family) : stats(family) {}

  auto EntrySink() const {
    return [this](std::string_view key, std::string_view value) {
      return FromRocksDb(writer->Put(ToSlice(key), ToSlice(value)), source->path());
    };
  }
  Status Put(std::string_view key, std::string_view row) {
    return packer.Add(key, row, EntrySink());
  }

  std::shared_ptr<const FileSource> source;
  std::unique_ptr<File> file;
  ContentHasher hasher;
  std::unique_ptr<rocksdb::Env> env;
  std::unique_ptr<rocksdb::SstFileWriter> writer;
  std::unique_ptr<TableIndexer> indexer;
  RowPacker packer;
  TableStats stats;
  scope_filter::Builder filter;
  std::uint64_t raw_bytes = 0;
};

RunWriter::RunWriter(const TableHome& home, const RowRules& rules, Family family,
                     Deletions deletions)
    : home_(home), rules_(rules), family_(family), deletions_(deletions) {}

RunWriter::~RunWriter() = default;

std::string_view RunWriter::Expire(std::string_view key, std::string_view row) {
  const std::string_view live = WithoutExpired(row, rules_.CutoffOf(StateOf(key)), scratch_);
  if (!live.empty() || deletions_ == Deletions::kDrop) return live;
  // Older runs may hold a list's chunks, and only through its head can they be found and cleared.
  const Row expired = *Row::Parse(row);
  if (expired.chunks == 0 || key[ScopeSize(key)] != static_cast<char>(Tag::kValue)) return {};
  return scratch_ = RowHeader(expired).bytes();
}

Status RunWriter::Add(std::string_view key, std::string_view row) {
  if (IsStamped(row)) row = Expire(key, row);
  if (row.empty() && deletions_ == Deletions::kDrop) return {};
  if (!file_) WEIR_RETURN_IF_ERROR(StartFile());

  WEIR_RETURN_IF_ERROR(file_->Put(key, row));
  if (family_ == Family::kRows) file_->filter.Add(key);
  file_->stats.Add(key, row);
  if (file_->indexer && !row.empty()) file_->indexer->Add(key, row);
  file_->raw_bytes += key.size() + row.size();
  return file_->raw_bytes < home_.max_file_bytes ? Status() : Cut();
}

Result<std::vector<std::shared_ptr<const Table>>> RunWriter::Finish() {
  WEIR_RETURN_IF_ERROR(Cut());
  ShortenKeyBounds(infos_);
  std::vector<std::shared_ptr<const Table>> tables;
  tables.reserve(infos_.size());
  for (std::size_t i = 0; i < infos_.size(); ++i) {
    tables.push_back(std::make_shared<Table>(std::make_shared<TableInfo>(std::move(infos_[i])),
                                             std::move(sources_[i]), home_.cache));
  }
  return tables;
}

Status RunWriter::StartFile() {
  auto file = std::make_unique<OpenFile>(family_);
  file->source = home_.directory->NewFile(".sst");
  const std::string& path = file->source->path();
  WEIR_ASSIGN_OR_RETURN(file->file, home_.directory->file_system().CreateFile(path));
  file->env = NewSingleFileEnv(*file->file, 0, &file->hasher);

  rocksdb::EnvOptions io;
  io.writable_file_max_buffer_size = 256 << 10;
  file->writer = std::make_unique<rocksdb::SstFileWriter>(io, TableOptions(*file->env, nullptr),
                                                          nullptr, /*invalidate_page_cache=*/false);
  WEIR_RETURN_IF_ERROR(FromRocksDb(file->writer->Open(path), path));
  if (family_ == Family::kRows && rules_.new_indexer) file->indexer = rules_.new_indexer();
  file_ = std::move(file);
  return {};
}

Status RunWriter::Cut() {
  if (!file_) return {};
  const std::unique_ptr<OpenFile> file = std::move(file_);
  if (family_ == Family::kRows) {
    WEIR_RETURN_IF_ERROR(file->filter.Finish(
        [&](std::string_view key, std::string_view page) { return file->Put(key, page); }));
  }
  WEIR_RETURN_IF_ERROR(file->packer.Finish(file->EntrySink()));
  rocksdb::ExternalSstFileInfo written;
  WEIR_RETURN_IF_ERROR(FromRocksDb(file->writer->Finish(&written), file->source->path()));

  TableInfo& info = infos_.emplace_back(file->stats.Finish());
  info.hash = file->hasher.Digest();
  info.size = written.file_size;
  if (file->indexer) info.fields = file->indexer->Finish();
  sources_.push_back(file->source);
  return {};
}

}  // namespace weir
