#include "lsm/run_writer.h"

#include <utility>

#include "lsm/key_bounds.h"
#include "table/table_writer.h"

namespace weir {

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

  WEIR_RETURN_IF_ERROR(file_->Add(key, row));
  if (indexer_ && !row.empty()) indexer_->Add(key, row);
  raw_bytes_ += key.size() + row.size();
  return raw_bytes_ < home_.max_file_bytes ? Status() : Cut();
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
  WorkDirectory& directory = *home_.directory;
  const std::string& path = sources_.emplace_back(directory.NewFile(".sst"))->path();
  WEIR_ASSIGN_OR_RETURN(file_, TableWriter::Create(directory.file_system(), path, family_));
  if (family_ == Family::kRows && rules_.new_indexer) indexer_ = rules_.new_indexer();
  raw_bytes_ = 0;
  return {};
}

Status RunWriter::Cut() {
  if (!file_) return {};
  WEIR_ASSIGN_OR_RETURN(TableInfo info, std::exchange(file_, nullptr)->Finish());
  if (indexer_) info.fields = std::exchange(indexer_, nullptr)->Finish();
  infos_.push_back(std::move(info));
  return {};
}

}  // namespace weir
